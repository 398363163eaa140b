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
#include "sites.h"

static struct handles files_and_windows;

static inline bool initializes(enum name name) {
  return name == NAME_Init || name == NAME_Init_thread || name == NAME_Session_init;
}

static __attribute__((noinline)) struct record *start_record(struct thread_log *thread, enum name name) {
  thread->busy = true;
  return log_enter(thread, site_of_call(thread, name));
}

/* Starts a record. Returns false while MPI is not initialized, and for a call from inside another call. */
static inline __attribute__((always_inline)) bool enter(struct call *c, enum name name, bool fortran) {
  struct thread_log *thread = log_thread;
  if (thread && thread->busy) return false;
  bool on =
      initializes(name) ? begin_recording(name == NAME_Session_init) : __atomic_load_n(&recording, __ATOMIC_ACQUIRE);
  if (!on || (!thread && !(thread = log_new_thread()))) return false;
  c->thread = thread;
  c->name = name;
  c->fortran = fortran;
  c->proc_null = false;
  c->ends_recording = false;
  c->record = start_record(thread, name);
  return true;
}

/* Sets the end time, and returns whether the call succeeded. A failed call is recorded as one with no message. */
static inline bool returned(struct call *c, int error) {
  c->record->end = log_ticks();
  if (error) {
    c->record->kind = CALL;
    c->ends_recording |= initializes(c->name);
  }
  return !error;
}

static inline void leave(struct call *c) {
  log_leave(c->thread, c->record, c->name);
  if (c->ends_recording) end_recording();
  c->thread->busy = false;
}

/* Communicators, files and windows. */

static struct base parent_of(struct call *c) { return (struct base){c->comm, c->scope}; }

static void define_dup(struct call *c, handle comm) {
  if (c->scope.id) define_duplicate(comm, c->scope, c->name);
}

static void define_child(struct call *c, handle comm) {
  if (comm != mpi.no_comm) define_by_members(comm, parent_of(c), parent_of(c), AS_INTRA, c->name);
}

static void define_intercomm(struct call *c, handle comm, enum origin origin) {
  if (comm != mpi.no_comm) define_by_members(comm, parent_of(c), world(), origin, c->name);
}

/* The call has no parent communicator, so it counts as the first collective of the new one. */
static void define_from_group(struct call *c, handle comm) {
  if (comm != mpi.no_comm && define_by_members(comm, world(), world(), AS_INTRA, c->name).id) set_collective(c, comm);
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
  int level = 0;
  mpi.Query_thread(&level);
  if (level == THREAD_MULTIPLE) mpi.threaded = true;
  world_initialized = true;
  define_first_communicators();
  set_comm(c, mpi.world);
  log_identify(c->scope.rank, c->scope.size);
}

static void before_finalize(struct call *c) { set_collective(c, mpi.world); }

static void after_finalize(struct call *c) {
  c->ends_recording = world_initialized;
  world_initialized = false;
}

#include "wrappers.inc"
