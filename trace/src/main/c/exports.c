/*
 * The MPI functions that libconvene-trace.so exports. LD_PRELOAD puts them ahead of the MPI library's own.
 *
 * The order of things:
 *   1. Loading the library does nothing, so a process that uses no MPI is not affected.
 *   2. The first call of each export runs bind(). MPI is loaded by then, even if it came through dlopen.
 *   3. bind() finds the real function and the library's ABI. It picks the wrapper that hooks.c has for that ABI, or the
 *      real function if there is none. Later calls go straight to that choice.
 *   4. The wrapper of MPI_Init, MPI_Init_thread or MPI_Session_init creates the log (sessions.h, log.c).
 *
 * Open MPI's Fortran bindings have wrappers like those of C. MPICH's call the C functions, and are recorded there, so
 * their own wrappers only note the caller. Some of its mpi_f08 bindings call PMPI_; bind() redirects those to MPI_.
 *
 * Invariants:
 *   - real[symbol] is set before bound[symbol] is published, so a wrapper always has its real function.
 *   - Threads that race in bind() store the same values.
 *   - A wrapper calls the real function and returns its result, whether or not it could record the call.
 *
 * Caveats:
 *   - With an unknown ABI, the log gets only a flag that says why it is empty.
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
__thread struct callers callers __attribute__((tls_model("initial-exec")));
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
static void log_unknown_abi(const char *library) {
  if (log_open()) {
    log_library(library);
    log_missing(UNKNOWN_ABI);
  }
}

static void *function_in(const char *library, const char *name) {
  void *found = loader_function(name);
  return strcmp(library, loader_file(found)) == 0 ? found : NULL;
}

/* A library of MPI 5 that has an ABI of its own reports the version -1. */
static bool has_standard_abi(const char *library) {
  int (*get_version)(int *, int *) = (int (*)(int *, int *))function_in(library, "PMPI_Abi_get_version");
  int major = 0, minor = 0;
  return get_version && get_version(&major, &minor) == 0 && major == 1;
}

/* Only the file that has PMPI_Init is asked for its ABI, because libmpi_abi may be a layer over MPICH or Open MPI. */
static const function *choose_wrappers(void) {
  const char *library = loader_file(loader_function("PMPI_Init"));
  if (!*library) return NULL;
  if (function_in(library, "MPIR_Dup_fn")) return mpich_wrappers;
  if (has_standard_abi(library)) return standard_wrappers;
  if (function_in(library, "OMPI_C_MPI_DUP_FN")) return open_mpi_wrappers;
  return NULL;
}

static bool initializes(const char *name) {
  return strncasecmp(name, "MPI_Init", 8) == 0 || strncasecmp(name, "MPI_Session_init", 16) == 0;
}

static function bind(enum symbol symbol, const char *name) {
  static const function *wrappers;
  function target = real[symbol] = require(name);
  const function *chosen = __atomic_load_n(&wrappers, __ATOMIC_RELAXED);
  if (!chosen) __atomic_store_n(&wrappers, chosen = choose_wrappers(), __ATOMIC_RELAXED);
  if (initializes(name)) {
    loader_clear_weak_refs();
    if (!chosen) log_unknown_abi(loader_file((void *)target));
  }
  if (chosen == open_mpi_wrappers) {
    /* Its wrappers cannot read a buffer that is passed as an array descriptor. */
    if (strstr(name, "_f08ts_")) log_missing(SOME_F08);
  } else if (chosen && strstr(name, "_f08")) {
    loader_redirect_pmpi((void *)target);
  }
  if (chosen) target = chosen[symbol];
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
