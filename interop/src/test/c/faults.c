/*
 * faults HOW [HANDLER]: rank 1 crashes in the way that HOW names, or every rank if CRASH_ALL is set. The others wait.
 * Tests find the expected lines by their comments. With -DLIBRARY it is a library, and with -DWITH_MPI an MPI program.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static int *volatile nowhere = (int *)16;

void store(void) {
  *nowhere = 1; /* at store */
}

#ifndef LIBRARY
static volatile int zero;
static sigjmp_buf recovery;
static char *page;

static int descend(int depth) { volatile char room[256]; room[0] = depth; return zero ? 0 : descend(depth + 1) + room[0]; } /* at descend */

static void crash(const char *how);

static void *in_thread(void *how) {
  crash(how); /* at in_thread */
  return NULL;
}

static void free_twice(void) {
  void *volatile block = malloc(5000), *volatile other = malloc(5000);
  free(block);
  free(block); /* at free_twice */
  free(other);
}

static void smash(void) {
  void **frame = __builtin_frame_address(0);
  frame[0] = frame[1] = (void *)0x4141414141;
  *nowhere = 1; /* at smash */
}

static void crash(const char *how) {
  if (!strncmp(how, "thread-", 7)) {
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, (char *)how + 7);
    pthread_join(thread, NULL);
  } else if (!strcmp(how, "segv")) {
    store(); /* at segv */
  } else if (!strcmp(how, "bus")) {
    *(char *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fileno(tmpfile()), 0) = 1; /* at bus */
  } else if (!strcmp(how, "fpe")) {
    zero = getpid() / zero; /* at fpe */
  } else if (!strcmp(how, "ill")) {
    __builtin_trap(); /* at ill */
  } else if (!strcmp(how, "abort")) {
    abort(); /* at abort */
  } else if (!strcmp(how, "null-call")) {
    ((void (*)(void))(size_t)zero)(); /* at null-call */
  } else if (!strcmp(how, "overflow")) {
    descend(0);
  } else if (!strcmp(how, "heap")) {
    free_twice();
  } else if (!strcmp(how, "smash")) {
    smash();
  } else if (strchr(how, '/')) {
    void (*in_library)(void) = dlsym(dlopen(how, RTLD_NOW), "store");
    if (chdir("/") == 0) in_library(); /* at library */
  }
}

static void say(const char *text) {
  if (write(STDERR_FILENO, text, strlen(text)) < 0) _exit(1);
}

static void print_and_return(int number) {
  (void)number;
  say("handled\n");
}

static void print_and_raise(int number) {
  say("handled\n");
  signal(number, SIG_DFL);
  raise(number);
}

static void print_and_abort(int number) {
  (void)number;
  say("handled\n");
  abort();
}

static void jump_out(int number) { siglongjmp(recovery, number); }

static void unprotect(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  if (info->si_addr == page) mprotect(page, 1, PROT_WRITE);
}

/* Survives two faults, and leaves the default action behind. */
static void recover(void) {
  struct sigaction old;
  page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = unprotect, .sa_flags = SA_SIGINFO}, &old);
  /* Such a child shares the memory of its parent, but not the actions. */
  if (vfork() == 0) _exit(signal(SIGSEGV, SIG_DFL) == SIG_ERR);
  wait(NULL);
  *(volatile char *)page = 1;
  if (old.sa_handler != SIG_DFL || old.sa_flags & SA_SIGINFO || (void *)signal(SIGSEGV, jump_out) != unprotect) exit(3);
  if (!sigsetjmp(recovery, 1)) *(volatile int *)(nowhere + 100) = 1;
  sigaction(SIGSEGV, &old, NULL);
  say("handled\n");
}

static void use_much_stack(int number) {
  volatile char large[100000];
  for (size_t i = sizeof large; i > 0; i--) large[i - 1] = (char)number;
  say("handled\n");
}

/* The handler has not asked for the program's signal stack, and would overflow it. */
static void use_small_stack(void) {
  enum { GUARD = 1 << 20, SIZE = 1 << 15 };
  char *mapping = mmap(NULL, GUARD + SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(mapping + GUARD, SIZE, PROT_READ | PROT_WRITE);
  signal(SIGFPE, use_much_stack);
  sigaltstack(&(stack_t){.ss_sp = mapping + GUARD, .ss_size = SIZE}, NULL);
  raise(SIGFPE);
}

static void install(const char *handler) {
  if (!strcmp(handler, "raises")) {
    signal(SIGSEGV, print_and_raise);
  } else if (!strcmp(handler, "raises-at-once")) {
    sysv_signal(SIGSEGV, print_and_raise);
  } else if (!strcmp(handler, "once")) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = print_and_return, .sa_flags = SA_RESETHAND}, NULL);
  } else if (!strcmp(handler, "aborts")) {
    signal(SIGSEGV, print_and_abort);
  } else if (!strcmp(handler, "returns")) {
    signal(SIGABRT, print_and_return);
  } else if (!strcmp(handler, "recovers")) {
    recover();
  } else if (!strcmp(handler, "small-stack")) {
    use_small_stack();
  } else if (!dlopen(handler, RTLD_NOW)) {
    exit(2);
  }
}

int main(int argc, char **argv) {
#ifdef WITH_MPI
  int size;
  MPI_Init(&argc, &argv);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  fprintf(stderr, "world of %d\n", size);
  MPI_Barrier(MPI_COMM_WORLD);
#endif
  if (strcmp(getenv("CONVENE_RANK"), "1") && !getenv("CRASH_ALL")) sleep(60);
  if (argc > 2) install(argv[2]);
  crash(argv[1]); /* at main */
  return 0;
}
#endif
