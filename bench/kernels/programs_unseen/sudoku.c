// compare: exact
// Solves sudokus by backtracking, always at the cell with the fewest candidates.
#include <stdint.h>

long count_solutions(const char *puzzle, int limit, char *first);

#ifdef KERNEL
#include <stdbool.h>
#include <string.h>

typedef struct {
  uint8_t cells[81];
  uint16_t rows[9], columns[9], boxes[9];
  long found, guesses;
  int limit;
  char *first;
} Board;

static int box_of(int cell) { return cell / 27 * 3 + cell % 9 / 3; }

static unsigned candidates(const Board *board, int cell) {
  return ~(board->rows[cell / 9] | board->columns[cell % 9] | board->boxes[box_of(cell)]) & 0x1ff;
}

static void toggle(Board *board, int cell, int digit) {
  unsigned bit = 1u << (digit - 1);
  board->rows[cell / 9] ^= bit;
  board->columns[cell % 9] ^= bit;
  board->boxes[box_of(cell)] ^= bit;
}

static int tightest_cell(const Board *board) {
  int best = -1, fewest = 10;
  for (int cell = 0; cell < 81 && fewest > 1; cell++) {
    if (board->cells[cell]) continue;
    int count = __builtin_popcount(candidates(board, cell));
    if (count < fewest) best = cell, fewest = count;
  }
  return best;
}

static bool search(Board *board) {
  int cell = tightest_cell(board);
  if (cell < 0) {
    if (board->found++ == 0)
      for (int i = 0; i < 81; i++) board->first[i] = '0' + board->cells[i];
    return board->found == board->limit;
  }
  unsigned open = candidates(board, cell);
  for (int digit = 1; digit <= 9; digit++) {
    if (!(open >> (digit - 1) & 1)) continue;
    board->guesses++;
    board->cells[cell] = digit;
    toggle(board, cell, digit);
    if (search(board)) return true;
    toggle(board, cell, digit);
  }
  board->cells[cell] = 0;
  return false;
}

long count_solutions(const char *puzzle, int limit, char *first) {
  Board board;
  memset(&board, 0, sizeof board);
  board.limit = limit;
  board.first = first;
  for (int cell = 0; cell < 81; cell++) {
    int digit = puzzle[cell] - '0';
    if (digit < 1 || digit > 9) continue;
    if (!(candidates(&board, cell) & 1u << (digit - 1))) return -1;
    board.cells[cell] = digit;
    toggle(&board, cell, digit);
  }
  search(&board);
  return board.found * 1000000 + board.guesses;
}
#else
#include "../programs/text.h"

int main(void) {
  enum { PUZZLES = 12 };
  char puzzle[81], *solved = OUTPUT(char, 81 * PUZZLES);
  long long results[PUZZLES + 1];
  for (int i = 0; i < PUZZLES; i++) {
    for (int cell = 0; cell < 81; cell++)
      puzzle[cell] = pick(10) < 3 ? '1' + (cell / 9 * 3 + cell / 27 + cell + i) % 9 : '.';
    results[i] = count_solutions(puzzle, 20, solved + 81 * i);
  }
  results[PUZZLES] = digest(solved, 81 * PUZZLES);
  PRINT(results, PUZZLES + 1);
}
#endif
