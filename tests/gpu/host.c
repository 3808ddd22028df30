// Runs a GPU kernel that LLVM has compiled for the host: a thread for each work-item, and one
// workgroup at a time.
//
// Usage: host FILE GRID_X GRID_Y GRID_Z BLOCK_X BLOCK_Y BLOCK_Z
// FILE holds the arguments and buffers, and is changed in place.
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { WAVE = 32, MOST_THREADS = 1024 };

void run_kernel(char *memory);

static char *memory;
static int grid[3], block[3];
static pthread_barrier_t group_barrier, wave_barriers[MOST_THREADS / WAVE];
static int offered[MOST_THREADS];
static _Thread_local int item, group;

int host_workitem_id_x(void) { return item % block[0]; }
int host_workitem_id_y(void) { return item / block[0] % block[1]; }
int host_workitem_id_z(void) { return item / block[0] / block[1]; }
int host_workgroup_id_x(void) { return group % grid[0]; }
int host_workgroup_id_y(void) { return group / grid[0] % grid[1]; }
int host_workgroup_id_z(void) { return group / grid[0] / grid[1]; }
void host_s_barrier(void) { pthread_barrier_wait(&group_barrier); }
int host_mbcnt_hi(int mask, int base) { return base; }

int host_mbcnt_lo(int mask, int base) {
  return base + __builtin_popcount(mask & ((1u << item % WAVE) - 1));
}

// The whole wave must take part.
int host_ds_bpermute(int address, int value) {
  offered[item] = value;
  pthread_barrier_wait(&wave_barriers[item / WAVE]);
  int taken = offered[item / WAVE * WAVE + (address >> 2 & (WAVE - 1))];
  pthread_barrier_wait(&wave_barriers[item / WAVE]);
  return taken;
}

static void *work(void *number) {
  item = (intptr_t)number;
  for (group = 0; group < grid[0] * grid[1] * grid[2]; group++) {
    run_kernel(memory);
    host_s_barrier();
  }
  return NULL;
}

int main(int count, char **words) {
  int file = open(words[1], O_RDWR);
  memory = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  for (int axis = 0; axis < 3; axis++) {
    grid[axis] = atoi(words[2 + axis]);
    block[axis] = atoi(words[5 + axis]);
  }
  int items = block[0] * block[1] * block[2];
  pthread_barrier_init(&group_barrier, NULL, items);
  for (int wave = 0; wave < MOST_THREADS / WAVE; wave++)
    pthread_barrier_init(&wave_barriers[wave], NULL, WAVE);
  pthread_t threads[MOST_THREADS];
  for (intptr_t number = 0; number < items; number++)
    if (pthread_create(&threads[number], NULL, work, (void *)number))
      return 1;
  for (int number = 0; number < items; number++)
    pthread_join(threads[number], NULL);
  return 0;
}
