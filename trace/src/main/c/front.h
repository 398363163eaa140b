/*
 * What the exported functions and the hooks of each binary interface share.
 *
 * No traced function takes a float or a structure, so on 64-bit Linux every argument travels as one word whatever
 * its type. That is why one set of exports can stand before any MPI, even one whose handles it knows nothing of.
 */
#pragma once

#include <stdint.h>

#include "symbols.inc"

_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "needs a 64-bit little-endian machine");

typedef uintptr_t word;
typedef void (*function)(void);

/* MPI's own functions. Each is known before its wrapper is first called. */
extern function real[SYMBOLS] __attribute__((visibility("hidden")));

/* NULL where the interface needs no wrapper. */
extern const function open_mpi_wrappers[SYMBOLS], mpich_wrappers[SYMBOLS];
