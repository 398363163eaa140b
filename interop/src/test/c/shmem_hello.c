/* As hello.c, but in OpenSHMEM: each PE reads its sum from the memory of all the others. */
#include <shmem.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  char host[256];
  shmem_init();
  int self = shmem_my_pe(), size = shmem_n_pes(), sum = 0;
  int *share = shmem_malloc(sizeof *share);
  *share = self + 1;
  shmem_barrier_all();
  for (int pe = 0; pe < size; pe++) sum += shmem_int_g(share, pe);
  gethostname(host, sizeof host);
  printf("rank %d of %d on %s: sum %d\n", self, size, host, sum);
  fflush(stdout);
  shmem_free(share);
  shmem_finalize();
  return 0;
}
