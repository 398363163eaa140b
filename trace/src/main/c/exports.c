/*
 * The MPI functions that libconvene-trace.so exports. LD_PRELOAD puts them ahead of the MPI library's own.
 *
 * The order of things:
 *   1. Loading the library does nothing, so a process that uses no MPI is not affected.
 *   2. The first call of each export runs bind(). MPI is loaded by then, even if it came through dlopen.
 *   3. bind() finds the real function and the library's ABI. It picks the wrapper that hooks.c has for that ABI, or the
 *      real function if there is none. Later calls go straight to that choice.
 *   4. The wrapper of MPI_Init or MPI_Init_thread creates the log (log.c). Calls are recorded until MPI_Finalize.
 *
 * Invariants:
 *   - real[symbol] is set before bound[symbol] is published, so a wrapper always has its real function.
 *   - bind() takes no lock. Threads that race in it store the same values.
 *   - A wrapper calls the real function and returns its result, whether or not it could record the call.
 *
 * Caveats:
 *   - With an unknown ABI or Fortran's mpi_f08, the log gets only a flag that says why it is empty.
 *   - The exports would satisfy weak references to functions that this MPI lacks; loader_clear_weak_refs() undoes that.
 *   - The exports are generated from calls.txt into exports.inc. Only the special cases are written here.
 */
#include "exports.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "loader.h"
#include "log.h"

#define EXPORT __attribute__((visibility("default")))

function real[SYMBOLS];
static function bound[SYMBOLS];

static function require(const char *name) {
  function found = (function)loader_function(name);
  if (!found) {
    fprintf(stderr, "convene: the program called %s, which none of its libraries has\n", name);
    _exit(127);
  }
  return found;
}

/* Creates a log that holds only the reason why this rank cannot be traced. */
static void log_untraceable(enum missing_data reason, const char *library) {
  if (log_open()) {
    log_library(library);
    log_missing(reason);
  }
}

/*
 * Identifies the ABI by a symbol that only one MPI has. It must be in the same file as PMPI_Init, because libmpi_abi
 * may be a layer over MPICH or Open MPI.
 */
static const function *choose_wrappers(void) {
  const char *library = loader_file(loader_function("PMPI_Init"));
  if (!*library) return NULL;
  if (strcmp(library, loader_file(loader_function("MPIR_Dup_fn"))) == 0) return mpich_wrappers;
  if (strcmp(library, loader_file(loader_function("OMPI_C_MPI_DUP_FN"))) == 0) return open_mpi_wrappers;
  return NULL;
}

static function bind(enum symbol symbol, const char *name) {
  static const function *wrappers;
  function target = real[symbol] = require(name);
  if (symbol == C_Init || symbol == C_Init_thread || symbol == FORTRAN_Init || symbol == FORTRAN_Init_thread) {
    loader_clear_weak_refs();
    if (!choose_wrappers()) log_untraceable(UNKNOWN_ABI, loader_file((void *)target));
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

/* A library that is loaded after MPI_Init calls this first, so its weak references are cleared here. */
EXPORT int MPI_Initialized(int *flag) {
  static function known;
  loader_clear_weak_refs();
  function next = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (!next) __atomic_store_n(&known, next = (function)loader_function("MPI_Initialized"), __ATOMIC_RELAXED);
  return next ? ((int (*)(int *))next)(flag) : (*flag = 0);
}

EXPORT void mpi_init_f08_(word error) {
  log_untraceable(STARTED_BY_F08, "");
  ((void (*)(word))require("mpi_init_f08_"))(error);
}

EXPORT void mpi_init_thread_f08_(word required, word provided, word error) {
  log_untraceable(STARTED_BY_F08, "");
  ((void (*)(word, word, word))require("mpi_init_thread_f08_"))(required, provided, error);
}
