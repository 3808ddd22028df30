// compare: exact
// Finds shortest routes over a grid with walls, with an AVL tree as the queue of open cells.
#include <stdint.h>

typedef struct {
  int width, height;
  const uint8_t *costs;
} Map;

typedef struct {
  int x, y;
} Point;

int shortest_route(const Map *map, Point from, Point to, int *turns);

#ifdef KERNEL
#include <assert.h>
#include <limits.h>
#include <stdlib.h>

enum { MOST_CELLS = 128 * 128, WALL = 9 };
typedef enum { NORTH, EAST, SOUTH, WEST, NOWHERE } Direction;

typedef struct Cell {
  struct Cell *child[2];
  int height, distance, estimate;
  Point at;
  Direction entered;
} Cell;

static Cell cells[MOST_CELLS];

static int height(const Cell *cell) { return cell ? cell->height : 0; }

static void measure(Cell *cell) {
  int left = height(cell->child[0]), right = height(cell->child[1]);
  cell->height = 1 + (left > right ? left : right);
}

static Cell *rotate(Cell *cell, int side) {
  Cell *risen = cell->child[side];
  cell->child[side] = risen->child[!side];
  risen->child[!side] = cell;
  measure(cell);
  measure(risen);
  return risen;
}

static Cell *balance(Cell *cell) {
  int lean = height(cell->child[1]) - height(cell->child[0]);
  if (abs(lean) < 2) return measure(cell), cell;
  int side = lean > 0;
  Cell *heavy = cell->child[side];
  if (height(heavy->child[!side]) > height(heavy->child[side])) cell->child[side] = rotate(heavy, !side);
  return rotate(cell, side);
}

static int comes_after(const Cell *a, const Cell *b) { return a->estimate != b->estimate ? a->estimate > b->estimate : a > b; }

static Cell *insert(Cell *root, Cell *cell) {
  if (!root) {
    cell->child[0] = cell->child[1] = NULL;
    cell->height = 1;
    return cell;
  }
  int side = comes_after(cell, root);
  root->child[side] = insert(root->child[side], cell);
  return balance(root);
}

static Cell *take_first(Cell *root, Cell **first) {
  if (!root->child[0]) return *first = root, root->child[1];
  root->child[0] = take_first(root->child[0], first);
  return balance(root);
}

static Cell *withdraw(Cell *root, Cell *cell) {
  assert(root);
  if (root != cell) {
    int side = comes_after(cell, root);
    root->child[side] = withdraw(root->child[side], cell);
    return balance(root);
  }
  if (!root->child[1]) return root->child[0];
  Cell *heir, *rest = take_first(root->child[1], &heir);
  heir->child[0] = root->child[0];
  heir->child[1] = rest;
  return balance(heir);
}

static Point moved(Point p, Direction direction, int steps) {
  switch (direction) {
  case NORTH: p.y -= steps; break;
  case EAST: p.x += steps; break;
  case SOUTH: p.y += steps; break;
  case WEST: p.x -= steps; break;
  case NOWHERE: break;
  }
  return p;
}

static int is_inside(const Map *map, Point p) { return p.x >= 0 && p.x < map->width && p.y >= 0 && p.y < map->height; }
static int index_of(const Map *map, Point p) { return p.y * map->width + p.x; }
static int blocks_between(Point a, Point b) { return abs(a.x - b.x) + abs(a.y - b.y); }

static int count_turns(const Map *map, const Cell *cell) {
  int turns = 0;
  while (cell->entered != NOWHERE) {
    const Cell *before = &cells[index_of(map, moved(cell->at, cell->entered, -1))];
    turns += before->entered != cell->entered;
    cell = before;
  }
  return turns;
}

int shortest_route(const Map *map, Point from, Point to, int *turns) {
  assert(map->width * map->height <= MOST_CELLS);
  for (int y = 0; y < map->height; y++)
    for (int x = 0; x < map->width; x++)
      cells[y * map->width + x] = (Cell){.distance = INT_MAX, .at = {x, y}, .entered = NOWHERE};
  Cell *cell = &cells[index_of(map, from)], *open = insert(NULL, cell);
  cell->distance = 0;
  while (open) {
    open = take_first(open, &cell);
    if (blocks_between(cell->at, to) == 0) return *turns = count_turns(map, cell), cell->distance;
    for (Direction direction = NORTH; direction < NOWHERE; direction++) {
      Point p = moved(cell->at, direction, 1);
      if (!is_inside(map, p) || map->costs[index_of(map, p)] >= WALL) continue;
      Cell *neighbour = &cells[index_of(map, p)];
      int distance = cell->distance + map->costs[index_of(map, p)] + 2 * (direction != cell->entered);
      if (distance >= neighbour->distance) continue;
      if (neighbour->distance != INT_MAX) open = withdraw(open, neighbour);
      neighbour->distance = distance;
      neighbour->estimate = distance + blocks_between(p, to);
      neighbour->entered = direction;
      open = insert(open, neighbour);
    }
  }
  return -1;
}
#else
#include "text.h"

int main(void) {
  enum { SIDE = 70 };
  uint8_t *costs = RANDOM(uint8_t, SIDE * SIDE, 1, 10.5);
  costs[60 * SIDE + 65] = 1;
  int results[2] = {0};
  results[0] = shortest_route(&(Map){SIDE, SIDE, costs}, (Point){5, 8}, (Point){65, 60}, &results[1]);
  PRINT(results, 2);
}
#endif
