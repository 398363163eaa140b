/* handlers WORK COUNT: repeats one kind of work, for benchmarks/backtrace. It prints "done" at its end. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sigjmp_buf recovery;
static volatile double sum;
static int *volatile nowhere;

static void jump_out(int number) { siglongjmp(recovery, number); }

static void *nothing(void *argument) { return argument; }

static void fault(void) {
  if (!sigsetjmp(recovery, 1)) *nowhere = 1;
}

static void start_thread(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL)) exit(1);
}

static void compute(void) {
  double *volatile values = malloc(1000 * sizeof *values);
  for (int i = 0; i < 1000; i++) sum += values[i] = i;
  free(values);
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  void (*work)(void) = !strcmp(argv[1], "faults") ? fault : !strcmp(argv[1], "threads") ? start_thread : compute;
  signal(SIGSEGV, jump_out);
  for (long left = atol(argv[2]); left > 0; left--) work();
  puts("done");
}
