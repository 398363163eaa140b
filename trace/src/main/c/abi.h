/* The parts of mpi.h that the hooks need, for the ABI that ABI_OPEN_MPI, ABI_MPICH or ABI_STANDARD selects. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UNDEFINED = -32766, LONGEST_NAME = 128, LONGEST_VERSION = 8192 };

#if defined(ABI_OPEN_MPI)

/* A handle of a communicator, group, datatype, request, message or window. MPI_File is a pointer in every ABI. */
typedef uintptr_t handle;

struct status {
  int source, tag, error, cancelled;
  size_t bytes;
} __attribute__((packed, aligned(4))); /* A Fortran status is an array of integers. */

enum { ANY_SOURCE = -1, PROC_NULL = -2, ROOT = -4, IN_PLACE = 1, STATUS_IGNORE = 0, CART = 1, GRAPH = 2 };
enum { DIST_GRAPH = 3, THREAD_MULTIPLE = 3 };

static inline int64_t status_bytes(const struct status *s) { return (int64_t)s->bytes; }
static inline bool status_cancelled(const struct status *s) { return s->cancelled; }

#elif defined(ABI_MPICH)

typedef uint32_t handle;

struct status {
  uint32_t low_bytes, high_bytes_and_cancelled;
  int source, tag, error;
};

enum { ANY_SOURCE = -2, PROC_NULL = -1, ROOT = -3, IN_PLACE = -1, STATUS_IGNORE = 1, CART = 2, GRAPH = 1 };
enum { DIST_GRAPH = 3, THREAD_MULTIPLE = 3 };
enum { COMM_WORLD = 0x44000000, COMM_SELF = 0x44000001, COMM_NULL = 0x04000000 };

static inline int64_t status_bytes(const struct status *s) {
  return (int64_t)(s->high_bytes_and_cancelled >> 1) << 32 | s->low_bytes;
}
static inline bool status_cancelled(const struct status *s) { return s->high_bytes_and_cancelled & 1; }

#elif defined(ABI_STANDARD)

typedef uintptr_t handle;

/* Each MPI lays out `internal` in its own way, so call.h asks MPI for what is in it. */
struct status {
  int source, tag, error, internal[5];
};

enum { ANY_SOURCE = -1, PROC_NULL = -3, ROOT = -4, IN_PLACE = 1, STATUS_IGNORE = 0, CART = 211, GRAPH = 212 };
enum { DIST_GRAPH = 213, THREAD_MULTIPLE = 4096 };
enum { COMM_WORLD = 0x101, COMM_SELF = 0x102, COMM_NULL = 0x100, BYTE = 0x247 };

#endif
