/*
 * What the exported functions share with the wrappers of each ABI.
 *
 * No traced function takes a float or a structure, so on 64-bit Linux every argument is passed as one word, whatever
 * its type. So one set of exports can forward calls to any MPI, even to one with unknown handle types.
 */
#pragma once

#include <stdint.h>

#include "symbols.inc"

_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "needs a 64-bit little-endian machine");

typedef uintptr_t word;
typedef void (*function)(void);

/* The MPI library's own functions. Each is set before its wrapper is first called. */
extern function real[SYMBOLS] __attribute__((visibility("hidden")));

/* The wrappers for each ABI. */
extern const function open_mpi_wrappers[SYMBOLS], mpich_wrappers[SYMBOLS], standard_wrappers[SYMBOLS];

/* The return addresses of the thread's latest call of an export, and of the Fortran binding that it is in, or 0. */
extern __thread struct callers {
  uintptr_t of_export, of_binding;
} callers __attribute__((visibility("hidden"), tls_model("initial-exec")));
