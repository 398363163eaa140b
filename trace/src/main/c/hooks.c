/*
 * The wrappers, compiled once for each ABI. Each generated wrapper in wrappers.inc runs these steps:
 *
 *   enter(), the row's hooks before the call, the real function, returned(), the row's hooks after it, leave()
 *
 * The rows are in calls.txt, and the hooks are in this file and the headers that it includes.
 */
#include "byte_counts.h"
#include "peers.h"
#include "requests.h"

static struct handles files_and_windows;
static bool recording;

static void name_calls(void);

static bool start_recording(void) {
  if (!log_open()) return false;
  name_calls();
  find_mpi();
  if (loader_uses_f08()) log_missing(SOME_F08);
  return true;
}

/* Starts a record. Returns false outside MPI_Init to MPI_Finalize, and for a call from inside another call. */
static inline bool enter(struct call *c, enum name name, bool fortran) {
  if (!recording && !((name == NAME_Init || name == NAME_Init_thread) && start_recording())) return false;
  struct thread_log *thread = log_thread ? log_thread : log_new_thread();
  if (!thread || thread->busy) return false;
  thread->busy = true;
  c->thread = thread;
  c->fortran = fortran;
  c->proc_null = false;
  c->record = log_enter(thread, name);
  return true;
}

/* Sets the end time, and returns whether the call succeeded. A failed call is recorded as one with no message. */
static inline bool returned(struct call *c, int error) {
  c->record->end = log_ticks();
  if (error) c->record->kind = CALL;
  return !error;
}

static inline void leave(struct call *c) {
  log_leave(c->thread, c->record);
  c->thread->busy = false;
}

/* Communicators, files and windows. */

static struct base parent_of(struct call *c) { return (struct base){c->comm, c->scope}; }

static void define_dup(struct call *c, handle comm) {
  if (c->scope.id) define_duplicate(comm, c->scope, c->record->name);
}

static void define_child(struct call *c, handle comm) {
  if (comm != mpi.no_comm) define_by_members(comm, parent_of(c), parent_of(c), AS_INTRA, c->record->name);
}

static void define_intercomm(struct call *c, handle comm, enum origin origin) {
  if (comm != mpi.no_comm) define_by_members(comm, parent_of(c), world(), origin, c->record->name);
}

static void define_name(struct call *c) { define_label(c->comm, c->scope.id); }

static void remove_handle(struct handles *table, uintptr_t key) {
  lock_tables();
  handles_remove(table, handles_find(table, key));
  unlock_tables();
}

/* Runs before the call, because after it another thread may get the same handle. */
static void remove_comm(struct call *c, handle comm) {
  set_comm(c, comm);
  if (c->scope.id > SELF) remove_handle(&communicators, comm);
}

/*
 * The collectives on a file or window are ordered independently of those on its communicator, so their sequence numbers
 * start at a distant value.
 */
static void add_object(struct call *c, uintptr_t object) {
  struct scope scope = c->scope;
  scope.collectives = (scope.collectives + 1) * 0x9e3779b9u;
  add_handle(&files_and_windows, object, scope);
}

static void set_object(struct call *c, uintptr_t object) { set_scope(c, &files_and_windows, object, false); }

static void set_object_collective(struct call *c, uintptr_t object) { set_scope(c, &files_and_windows, object, true); }

static void set_rma_target(struct call *c, uintptr_t window, int target) {
  set_object(c, window);
  set_peer(c, target);
}

static void remove_object(struct call *c, uintptr_t object) {
  (void)c;
  remove_handle(&files_and_windows, object);
}

/* MPI_Init and MPI_Finalize. */

static void after_init(struct call *c) {
  static char version[LONGEST_VERSION];
  int level = 0, length;
  mpi.Query_thread(&level);
  mpi.threaded = level == THREAD_MULTIPLE;
  if (mpi.Get_library_version(version, &length) == 0) log_library(version);
  define_first_communicators();
  recording = true;
  set_comm(c, mpi.world);
  log_identify(c->scope.rank, c->scope.size);
}

static void before_finalize(struct call *c) { set_collective(c, mpi.world); }

static void after_finalize(struct call *c) {
  (void)c;
  recording = false;
  log_finalized();
}

#include "wrappers.inc"
