/*
 * An alternate signal stack for each thread. Without one, the kernel cannot call a handler for a stack overflow.
 *
 * The program's handlers run on it too, so it is large. Only one page takes memory until a signal arrives. The stacks
 * of threads that have ended are used again, so that a short thread costs no mmap.
 */
#include "backtrace.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The guard is a multiple of every page size. */
enum { GUARD_BYTES = 64 << 10, STACK_BYTES = 512 << 10, SPARES = 64 };

struct start {
  void *(*function)(void *);
  void *argument;
  char *mapping;
};

static pthread_key_t stack_key;
static atomic_bool enabled;
static _Atomic(char *) spares[SPARES];

/* sigaltstack is interposed, to see the stacks that the program sets. */
static int set_stack(const stack_t *wanted, stack_t *old) { return syscall(SYS_sigaltstack, wanted, old); }

static char *take_mapping(void) {
  for (int i = 0; i < SPARES; i++) {
    char *spare = spares[i] ? atomic_exchange(&spares[i], NULL) : NULL;
    if (spare) return spare;
  }
  char *mapping = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED) return NULL;
  mprotect(mapping, GUARD_BYTES, PROT_NONE);
  return mapping;
}

static void release_mapping(char *mapping) {
  for (int i = 0; i < SPARES; i++) {
    char *none = NULL;
    if (!spares[i] && atomic_compare_exchange_strong(&spares[i], &none, mapping)) return;
  }
  munmap(mapping, GUARD_BYTES + STACK_BYTES);
}

/* A stack that the thread already has, such as a sanitizer's, is left in place. */
static void add_stack(char *mapping) {
  stack_t old;
  if (set_stack(&(stack_t){.ss_sp = mapping + GUARD_BYTES, .ss_size = STACK_BYTES}, &old) == 0 &&
      !(old.ss_flags & SS_DISABLE)) {
    set_stack(&old, NULL);
  }
  pthread_setspecific(stack_key, mapping);
}

static void remove_stack(void *mapping) {
  stack_t old;
  /* This fails if the thread ends inside a handler, which then still needs the stack. */
  if (set_stack(&(stack_t){.ss_flags = SS_DISABLE}, &old) != 0) return;
  if (old.ss_sp != (char *)mapping + GUARD_BYTES) set_stack(&old, NULL);
  release_mapping(mapping);
}

static void *run_thread(void *slot) {
  struct start *start = slot;
  void *(*function)(void *) = start->function;
  void *argument = start->argument;
  add_stack(start->mapping);
  return function(argument);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                            void *argument) {
  static _Atomic(__typeof__(pthread_create) *) next;
  if (!next) next = dlsym(RTLD_NEXT, "pthread_create");
  char *mapping = enabled ? take_mapping() : NULL;
  if (!mapping) return next(thread, attributes, function, argument);
  /* This is kept on the signal stack, since a call of free would give the new thread a malloc arena. */
  struct start *start = (struct start *)(mapping + GUARD_BYTES + STACK_BYTES) - 1;
  *start = (struct start){function, argument, mapping};
  int error = next(thread, attributes, run_thread, start);
  if (error) release_mapping(mapping);
  return error;
}

void stacks_enable(void) {
  if (pthread_key_create(&stack_key, remove_stack) != 0) return;
  char *mapping = take_mapping();
  if (mapping) add_stack(mapping);
  enabled = true;
}
