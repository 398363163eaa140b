/*
 * The exported functions. Each is bound at its first call, when MPI has been loaded at the latest: to a wrapper if
 * the MPI has a known binary interface, and otherwise straight to MPI. Until such a call, the library does nothing.
 */
#include "front.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "log.h"
#include "objects.h"

#define EXPORT __attribute__((visibility("default")))

function real[SYMBOLS];
static function bound[SYMBOLS];

static function require(const char *name) {
  function found = (function)objects_function(name);
  if (!found) {
    fprintf(stderr, "convene: the program called %s, which none of its libraries has\n", name);
    _exit(127);
  }
  return found;
}

/* Leaves a log that holds only the reason why it holds nothing. */
static void decline(enum gap reason, const char *library) {
  if (log_open()) {
    log_library(library);
    log_gap(reason);
  }
}

/* It must be the same file that has both, since libmpi_abi may be built on one of the others. */
static const function *choose_wrappers(void) {
  const char *library = objects_file(objects_function("PMPI_Init"));
  if (!*library) return NULL;
  if (strcmp(library, objects_file(objects_function("MPIR_Dup_fn"))) == 0) return mpich_wrappers;
  if (strcmp(library, objects_file(objects_function("OMPI_C_MPI_DUP_FN"))) == 0) return open_mpi_wrappers;
  return NULL;
}

static function bind(enum symbol symbol, const char *name) {
  static const function *wrappers;
  function target = real[symbol] = require(name);
  if (symbol == C_Init || symbol == C_Init_thread || symbol == FORTRAN_Init || symbol == FORTRAN_Init_thread) {
    objects_withdraw_unbacked();
    if (!choose_wrappers()) decline(NO_SUCH_ABI, objects_file((void *)target));
  }
  const function *chosen = __atomic_load_n(&wrappers, __ATOMIC_RELAXED);
  if (!chosen) __atomic_store_n(&wrappers, chosen = choose_wrappers(), __ATOMIC_RELAXED);
  if (chosen && chosen[symbol]) target = chosen[symbol];
  __atomic_store_n(&bound[symbol], target, __ATOMIC_RELEASE);
  return target;
}

static inline function target(enum symbol symbol, const char *name) {
  function known = __atomic_load_n(&bound[symbol], __ATOMIC_ACQUIRE);
  return __builtin_expect(known != NULL, 1) ? known : bind(symbol, name);
}

#include "exports.inc"

/* A library that is loaded after MPI has started asks this first. */
EXPORT int MPI_Initialized(int *flag) {
  static function known;
  objects_withdraw_unbacked();
  function next = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!next) __atomic_store_n(&known, next = (function)objects_function("MPI_Initialized"), __ATOMIC_RELAXED);
  return next ? ((int (*)(int *))next)(flag) : (*flag = 0);
}

EXPORT void mpi_init_f08_(word error) {
  decline(NO_F08, "");
  ((void (*)(word))require("mpi_init_f08_"))(error);
}

EXPORT void mpi_init_thread_f08_(word required, word provided, word error) {
  decline(NO_F08, "");
  ((void (*)(word, word, word))require("mpi_init_thread_f08_"))(required, provided, error);
}
