// compare: exact
// A B-tree that maps keys to counts: it inserts, looks up, and sums ranges.
#include <stdint.h>

void index_keys(const uint32_t *keys, int count, long long report[3]);

#ifdef KERNEL
#include <stddef.h>

enum { HALF = 6, MOST_KEYS = 2 * HALF - 1, MOST_NODES = 4000 };

typedef struct Node {
  int count, is_leaf;
  uint32_t keys[MOST_KEYS], values[MOST_KEYS];
  struct Node *children[MOST_KEYS + 1];
} Node;

static Node nodes[MOST_NODES];
static int node_count;

static Node *new_node(int is_leaf) {
  Node *node = &nodes[node_count++];
  node->count = 0;
  node->is_leaf = is_leaf;
  return node;
}

static int position(const Node *node, uint32_t key) {
  int i = 0;
  while (i < node->count && node->keys[i] < key) i++;
  return i;
}

static uint32_t *find(Node *node, uint32_t key) {
  int i = position(node, key);
  if (i < node->count && node->keys[i] == key) return &node->values[i];
  return node->is_leaf ? NULL : find(node->children[i], key);
}

static void put(Node *node, int at, uint32_t key, uint32_t value) {
  for (int i = node->count; i > at; i--) {
    node->keys[i] = node->keys[i - 1];
    node->values[i] = node->values[i - 1];
  }
  node->keys[at] = key;
  node->values[at] = value;
  node->count++;
}

static void split_child(Node *parent, int at) {
  Node *full = parent->children[at], *upper = new_node(full->is_leaf);
  for (int i = 0; i < HALF - 1; i++) {
    upper->keys[i] = full->keys[HALF + i];
    upper->values[i] = full->values[HALF + i];
  }
  if (!full->is_leaf)
    for (int i = 0; i < HALF; i++) upper->children[i] = full->children[HALF + i];
  full->count = upper->count = HALF - 1;
  for (int i = parent->count; i > at; i--) parent->children[i + 1] = parent->children[i];
  parent->children[at + 1] = upper;
  put(parent, at, full->keys[HALF - 1], full->values[HALF - 1]);
}

static Node *insert(Node *root, uint32_t key) {
  if (root->count == MOST_KEYS) {
    Node *above = new_node(0);
    above->children[0] = root;
    split_child(root = above, 0);
  }
  Node *node = root;
  while (!node->is_leaf) {
    int i = position(node, key);
    if (node->children[i]->count == MOST_KEYS) {
      split_child(node, i);
      if (key > node->keys[i]) i++;
    }
    node = node->children[i];
  }
  put(node, position(node, key), key, 1);
  return root;
}

static long long sum_between(const Node *node, uint32_t low, uint32_t high) {
  long long sum = 0;
  for (int i = position(node, low);; i++) {
    if (!node->is_leaf) sum += sum_between(node->children[i], low, high);
    if (i == node->count || node->keys[i] > high) return sum;
    sum += node->values[i];
  }
}

void index_keys(const uint32_t *keys, int count, long long report[3]) {
  node_count = 0;
  Node *root = new_node(1);
  report[0] = report[1] = 0;
  for (int i = 0; i < count; i++) {
    uint32_t *value = find(root, keys[i]);
    if (value)
      report[0] += ++*value;
    else
      root = insert(root, keys[i]);
  }
  for (int i = 0; i < count; i += 16) report[1] += sum_between(root, keys[i], keys[i] + 200);
  report[2] = node_count;
}
#else
#include "../programs/text.h"

int main(void) {
  enum { COUNT = 9000 };
  long long report[3];
  index_keys(RANDOM(uint32_t, COUNT, 0, 12000), COUNT, report);
  PRINT(report, 3);
}
#endif
