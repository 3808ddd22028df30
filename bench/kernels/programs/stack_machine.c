// compare: exact
// An interpreter of bytecode, with tagged values, call frames and checks on every step.
#include <stddef.h>
#include <stdint.h>

enum { PUSH, GET, SET, ADD, SUB, MUL, DIV, MOD, LESS, EQUAL, NOT, JUMP, JUMP_UNLESS, CALL, RETURN, LOAD, STORE, REAL, DROP, HALT };

int run_program(const uint8_t *code, size_t size, int64_t argument, int64_t *result);

#ifdef KERNEL
#include <stdbool.h>

typedef enum { OK, FINISHED, OVERFLOW, BAD_TYPE, BAD_INDEX, BAD_CODE, ZERO_DIVISOR } Status;
typedef enum { INTEGER, FLOAT, TRUTH } Tag;

typedef struct {
  Tag tag;
  union { int64_t integer; double real; bool truth; } as;
} Value;

typedef struct {
  const uint8_t *return_to;
  Value *locals;
} Frame;

typedef struct {
  const uint8_t *code, *next;
  size_t size;
  Value *top, *locals;
  int depth;
  Status status;
  Frame frames[64];
  Value stack[512], memory[4096];
} Machine;

static Machine machine;

static Value integer(int64_t n) { return (Value){INTEGER, {.integer = n}}; }
static Value real(double x) { return (Value){FLOAT, {.real = x}}; }
static Value truth(bool b) { return (Value){TRUTH, {.truth = b}}; }
static double as_real(Value v) { return v.tag == FLOAT ? v.as.real : (double)v.as.integer; }
static bool is_true(Value v) { return v.tag == TRUTH ? v.as.truth : v.tag == FLOAT || v.as.integer != 0; }

static uint8_t fetch(Machine *m) { return *m->next++; }

static int16_t fetch_wide(Machine *m) {
  m->next += 2;
  return (int16_t)(m->next[-2] | m->next[-1] << 8);
}

static void push(Machine *m, Value v) {
  if (m->top == m->stack + 512)
    m->status = OVERFLOW;
  else
    *m->top++ = v;
}

static Value pop(Machine *m) { return *--m->top; }

static void jump(Machine *m, int target) {
  if (target < 0 || (size_t)target >= m->size)
    m->status = BAD_CODE;
  else
    m->next = m->code + target;
}

static inline void arithmetic(Machine *m, int operation) {
  Value b = pop(m), a = pop(m);
  if (a.tag == INTEGER && b.tag == INTEGER) {
    int64_t x = a.as.integer, y = b.as.integer;
    if ((operation == DIV || operation == MOD) && y == 0) {
      m->status = ZERO_DIVISOR;
      return;
    }
    switch (operation) {
    case ADD: return push(m, integer(x + y));
    case SUB: return push(m, integer(x - y));
    case MUL: return push(m, integer(x * y));
    case DIV: return push(m, integer(x / y));
    case MOD: return push(m, integer(x % y));
    case LESS: return push(m, truth(x < y));
    default: return push(m, truth(x == y));
    }
  }
  if (a.tag == TRUTH || b.tag == TRUTH || operation == MOD) {
    m->status = BAD_TYPE;
    return;
  }
  double x = as_real(a), y = as_real(b);
  switch (operation) {
  case ADD: return push(m, real(x + y));
  case SUB: return push(m, real(x - y));
  case MUL: return push(m, real(x * y));
  case DIV: return push(m, real(x / y));
  case LESS: return push(m, truth(x < y));
  default: return push(m, truth(x == y));
  }
}

static Value *cell(Machine *m, Value index) {
  if (index.tag == INTEGER && index.as.integer >= 0 && index.as.integer < 4096) return &m->memory[index.as.integer];
  m->status = BAD_INDEX;
  return m->memory;
}

static void call(Machine *m) {
  int target = fetch(m), arguments = fetch(m);
  if (m->depth == 64) {
    m->status = OVERFLOW;
    return;
  }
  m->frames[m->depth++] = (Frame){m->next, m->locals};
  m->locals = m->top - arguments;
  jump(m, target);
}

static void leave(Machine *m) {
  Value result = pop(m);
  Frame *frame = &m->frames[--m->depth];
  m->top = m->locals;
  m->next = frame->return_to;
  m->locals = frame->locals;
  push(m, result);
}

static void step(Machine *m) {
  switch (fetch(m)) {
  case PUSH: push(m, integer(fetch_wide(m))); break;
  case GET: push(m, m->locals[fetch(m)]); break;
  case SET: { Value v = pop(m); m->locals[fetch(m)] = v; break; }
  case ADD: arithmetic(m, ADD); break;
  case SUB: arithmetic(m, SUB); break;
  case MUL: arithmetic(m, MUL); break;
  case DIV: arithmetic(m, DIV); break;
  case MOD: arithmetic(m, MOD); break;
  case LESS: arithmetic(m, LESS); break;
  case EQUAL: arithmetic(m, EQUAL); break;
  case NOT: push(m, truth(!is_true(pop(m)))); break;
  case JUMP: jump(m, fetch(m)); break;
  case JUMP_UNLESS: { int target = fetch(m); if (!is_true(pop(m))) jump(m, target); break; }
  case CALL: call(m); break;
  case RETURN: leave(m); break;
  case LOAD: push(m, *cell(m, pop(m))); break;
  case STORE: { Value v = pop(m); *cell(m, pop(m)) = v; break; }
  case REAL: push(m, real(as_real(pop(m)))); break;
  case DROP: pop(m); break;
  case HALT: m->status = FINISHED; break;
  default: m->status = BAD_CODE;
  }
}

int run_program(const uint8_t *code, size_t size, int64_t argument, int64_t *result) {
  Machine *m = &machine;
  m->code = m->next = code;
  m->size = size;
  m->top = m->locals = m->stack;
  m->depth = 0;
  m->status = OK;
  push(m, integer(argument));
  while (m->status == OK) step(m);
  *result = (int64_t)as_real(pop(m));
  return m->status;
}
#else
#include "text.h"

#define NUMBER(n) PUSH, (n) & 255, (n) >> 8

static const uint8_t fibonacci[] = {
    CALL, 4, 1, HALT,
    /* 4 */ GET, 0, NUMBER(2), LESS, JUMP_UNLESS, 15, GET, 0, RETURN,
    /* 15 */ GET, 0, NUMBER(1), SUB, CALL, 4, 1, GET, 0, NUMBER(2), SUB, CALL, 4, 1, ADD, RETURN};

// Sums, as a float, the steps that each number takes to reach one, and keeps each sum in memory.
static const uint8_t collatz[] = {
    NUMBER(0), REAL, NUMBER(0),
    /* 7 */ GET, 0, JUMP_UNLESS, 92, GET, 0, SET, 2,
    /* 15 */ GET, 2, NUMBER(1), EQUAL, NOT, JUMP_UNLESS, 77, GET, 1, NUMBER(1), ADD, SET, 1,
    /* 32 */ GET, 2, NUMBER(2), MOD, JUMP_UNLESS, 54, GET, 2, NUMBER(3), MUL, NUMBER(1), ADD, SET, 2, JUMP, 15,
    /* 54 */ GET, 2, NUMBER(2), DIV, SET, 2, JUMP, 15,
    /* 64 */ DROP, DROP, NUMBER(1), LOAD, NUMBER(2), LOAD, ADD, HALT, HALT,
    /* 77 */ GET, 0, GET, 1, STORE, GET, 0, NUMBER(1), SUB, SET, 0, JUMP, 7,
    /* 92 */ JUMP, 64};

int main(void) {
  int64_t results[4];
  results[0] = run_program(fibonacci, sizeof fibonacci, 17, &results[1]);
  results[2] = run_program(collatz, sizeof collatz, 100, &results[3]);
  PRINT(results, 4);
}
#endif
