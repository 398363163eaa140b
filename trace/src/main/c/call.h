/* The state of one wrapped call, the MPI functions that the hooks use, and how C and Fortran arguments are read. */
#pragma once

#include <pthread.h>

#include "abi.h"
#include "exports.h"
#include "handles.h"
#include "loader.h"

/* Keeps a rare step out of the function that calls it, which would otherwise save registers for it at every call. */
#define RARE __attribute__((cold, noinline))

/* The PMPI functions that the hooks call. None of them sends a message. */
#define QUERIES(X)                                        \
  X(int, Comm_rank, handle, int *)                        \
  X(int, Comm_size, handle, int *)                        \
  X(int, Comm_remote_size, handle, int *)                 \
  X(int, Comm_test_inter, handle, int *)                  \
  X(int, Comm_group, handle, handle *)                    \
  X(int, Comm_remote_group, handle, handle *)             \
  X(int, Comm_get_name, handle, char *, int *)            \
  X(int, Comm_get_parent, handle *)                       \
  X(int, Group_translate_ranks, handle, int, const int *, handle, int *) \
  X(int, Group_free, handle *)                            \
  X(int, Topo_test, handle, int *)                        \
  X(int, Cartdim_get, handle, int *)                      \
  X(int, Graph_neighbors_count, handle, int, int *)       \
  X(int, Dist_graph_neighbors_count, handle, int *, int *, int *) \
  X(int, Type_size_x, handle, int64_t *)                  \
  X(int, Query_thread, int *)                             \
  X(int, Get_library_version, char *, int *)              \
  X(int, Group_from_session_pset, handle, const char *, handle *) \
  X(int, Get_count_c, const struct status *, handle, int64_t *) \
  X(int, Test_cancelled, const struct status *, int *)    \
  FORTRAN_QUERIES(X)

#ifdef ABI_OPEN_MPI
#define FORTRAN_QUERIES(X) \
  X(handle, Comm_f2c, int) X(handle, Type_f2c, int) X(handle, Request_f2c, int) \
  X(handle, Message_f2c, int) X(handle, File_f2c, int) X(handle, Win_f2c, int) X(handle, Session_f2c, int)
#define HANDLE_AT(c, kind, array, i) \
  ((c)->fortran ? mpi.kind##_f2c(((const int *)(array))[i]) : ((const handle *)(array))[i])
#else
/* MPICH's Fortran bindings call the C functions, and are counted there. */
#define FORTRAN_QUERIES(X)
#define HANDLE_AT(c, kind, array, i) ((void)(c), ((const handle *)(array))[i])
#endif

static struct {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
  QUERIES(DECLARE)
  handle world, self, no_comm;
  word fortran_in_place, fortran_no_status, fortran_no_statuses;
  bool threaded;
} mpi;

static void find_mpi(void) {
#define FIND(result, name, ...) mpi.name = (result(*)(__VA_ARGS__))loader_function("PMPI_" #name);
  QUERIES(FIND)
#ifdef ABI_OPEN_MPI
  mpi.world = (handle)loader_variable("ompi_mpi_comm_world");
  mpi.self = (handle)loader_variable("ompi_mpi_comm_self");
  mpi.no_comm = (handle)loader_variable("ompi_mpi_comm_null");
  mpi.fortran_in_place = (word)loader_variable("mpi_fortran_in_place_");
  mpi.fortran_no_status = (word)loader_variable("mpi_fortran_status_ignore_");
  mpi.fortran_no_statuses = (word)loader_variable("mpi_fortran_statuses_ignore_");
#else
  mpi.world = COMM_WORLD;
  mpi.self = COMM_SELF;
  mpi.no_comm = COMM_NULL;
#endif
}

#ifdef ABI_STANDARD
static inline int64_t status_bytes(const struct status *status) {
  int64_t bytes = 0;
  mpi.Get_count_c(status, BYTE, &bytes);
  return bytes;
}

static inline bool status_cancelled(const struct status *status) {
  int cancelled = 0;
  mpi.Test_cancelled(status, &cancelled);
  return cancelled;
}
#endif

struct call {
  struct thread_log *thread;
  struct record *record;
  uint16_t name; /* the record has the number of the call site in its place */
  bool fortran;
  bool proc_null;   /* its peer or root is MPI_PROC_NULL, so it moves nothing */
  bool is_mpi_root; /* its root is MPI_ROOT */
  bool ends_recording; /* it closes MPI_Init or a session, or has failed to open one */
  handle comm;
  struct scope scope;
  int request_count; /* how many requests save_requests() copied to the thread's scratch */
  struct status *statuses;
  struct status own_status;
};

struct counts {
  const void *values;
  bool large;
};

/* How a parameter of each type in calls.txt is read from its argument word. */
#define C_INT(a) ((int)(a))
#define C_COUNT(a) ((int64_t)(int)(a))
#define C_COUNTS(a) ((struct counts){(const void *)(a), false})
#define C_TYPE(a) ((handle)(a))
#define C_COMM(a) ((handle)(a))
#define C_FILE(a) (a)
#define C_FILE_AT(a) ((a) ? *(const word *)(a) : 0)
#define C_WINDOW(a) ((word)(handle)(a))
#define LARGE_COUNT(a) ((int64_t)(a))
#define LARGE_COUNTS(a) ((struct counts){(const void *)(a), true})
#define FORTRAN_INT(a) (*(const int *)(a))
#define FORTRAN_COUNT(a) ((int64_t)FORTRAN_INT(a))
#define FORTRAN_COUNTS(a) C_COUNTS(a)
#define FORTRAN_TYPE(a) mpi.Type_f2c(FORTRAN_INT(a))
#define FORTRAN_COMM(a) mpi.Comm_f2c(FORTRAN_INT(a))
#define FORTRAN_FILE(a) mpi.File_f2c(FORTRAN_INT(a))
#define FORTRAN_FILE_AT(a) FORTRAN_FILE(a)
#define FORTRAN_WINDOW(a) mpi.Win_f2c(FORTRAN_INT(a))
#define ANY_INT_AT(a) (*(const int *)(a))
#define ANY_INTS(a) ((const int *)(a))
#define ANY_TYPES(a) (a)
#define ANY_REQUESTS(a) (a)
#define ANY_COMM_AT(a) ((a) ? HANDLE_AT(c, Comm, a, 0) : 0)
#define ANY_MESSAGE_AT(a) ((a) ? HANDLE_AT(c, Message, a, 0) : 0)
#define ANY_WINDOW_AT(a) ((a) ? HANDLE_AT(c, Win, a, 0) : 0)
#define ANY_SESSION_AT(a) ((a) ? HANDLE_AT(c, Session, a, 0) : 0)
#define ANY_STATUSES(a) (&(a))

static pthread_mutex_t tables_lock = PTHREAD_MUTEX_INITIALIZER;

static inline void lock_tables(void) {
  if (mpi.threaded) pthread_mutex_lock(&tables_lock);
}

static inline void unlock_tables(void) {
  if (mpi.threaded) pthread_mutex_unlock(&tables_lock);
}
