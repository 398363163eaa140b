/* The parts of mpi.h that the hooks need, for the ABI that ABI_OPEN_MPI or ABI_MPICH selects. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UNDEFINED = -32766, THREAD_MULTIPLE = 3, DIST_GRAPH = 3, LONGEST_NAME = 128, LONGEST_VERSION = 8192 };

#if defined(ABI_OPEN_MPI)

/* A handle of a communicator, group, datatype, request, message or window. MPI_File is a pointer in both ABIs. */
typedef uintptr_t handle;

struct status {
  int source, tag, error, cancelled;
  size_t bytes;
} __attribute__((packed, aligned(4))); /* A Fortran status is an array of integers. */

enum { ANY_SOURCE = -1, PROC_NULL = -2, ROOT = -4, IN_PLACE = 1, STATUS_IGNORE = 0, CART = 1, GRAPH = 2 };

static inline int64_t status_bytes(const struct status *s) { return (int64_t)s->bytes; }
static inline bool status_cancelled(const struct status *s) { return s->cancelled; }

#elif defined(ABI_MPICH)

typedef uint32_t handle;

struct status {
  uint32_t low_bytes, high_bytes_and_cancelled;
  int source, tag, error;
};

enum { ANY_SOURCE = -2, PROC_NULL = -1, ROOT = -3, IN_PLACE = -1, STATUS_IGNORE = 1, CART = 2, GRAPH = 1 };
enum { COMM_WORLD = 0x44000000, COMM_SELF = 0x44000001, COMM_NULL = 0x04000000 };

static inline int64_t status_bytes(const struct status *s) {
  return (int64_t)(s->high_bytes_and_cancelled >> 1) << 32 | s->low_bytes;
}
static inline bool status_cancelled(const struct status *s) { return s->high_bytes_and_cancelled & 1; }

#endif
