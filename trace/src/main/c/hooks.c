/*
 * The wrappers, compiled once for each binary interface. The rows of calls.txt call the hooks in this file and in
 * those that it includes.
 */
#include "amounts.h"
#include "places.h"
#include "requests.h"

static struct handles files_and_windows;
static bool recording;

static void name_calls(void);

static bool start_recording(void) {
  if (!log_open()) return false;
  name_calls();
  find_mpi();
  if (objects_use_f08()) log_gap(SOME_F08);
  return true;
}

/* Whether the call is to be recorded. */
static inline bool enter(struct call *c, enum name name, bool fortran) {
  if (!recording && !((name == NAME_Init || name == NAME_Init_thread) && start_recording())) return false;
  struct lane *lane = log_lane ? log_lane : log_new_lane();
  if (!lane || lane->busy) return false;
  lane->busy = true;
  c->lane = lane;
  c->fortran = fortran;
  c->idle = false;
  c->record = log_enter(lane, name);
  return true;
}

/* Whether it succeeded. One that failed has moved nothing. */
static inline bool returned(struct call *c, int error) {
  c->record->end = log_ticks();
  if (error) c->record->kind = CALL;
  return !error;
}

static inline void leave(struct call *c) {
  log_leave(c->lane, c->record);
  c->lane->busy = false;
}

/* Communicators, files and windows. */

static struct base parent_of(struct call *c) { return (struct base){c->comm, c->scope}; }

static void duplicated(struct call *c, handle comm) {
  if (c->scope.id) define_duplicate(comm, c->scope, c->record->name);
}

static void derived(struct call *c, handle comm) {
  if (comm != mpi.no_comm) define_by_members(comm, parent_of(c), parent_of(c), AS_INTRA, c->record->name);
}

static void joined(struct call *c, handle comm, enum origin origin) {
  if (comm != mpi.no_comm) define_by_members(comm, parent_of(c), world(), origin, c->record->name);
}

static void named(struct call *c) { define_label(c->comm, c->scope.id); }

static void drop(struct handles *table, uintptr_t key) {
  lock_tables();
  handles_remove(table, handles_find(table, key));
  unlock_tables();
}

/* Before the call, after which another thread may get the handle. */
static void freeing(struct call *c, handle comm) {
  on(c, comm);
  if (c->scope.id > SELF) drop(&communicators, comm);
}

/* Its collectives are numbered far from its communicator's, since the two orders are independent. */
static void opened(struct call *c, uintptr_t object) {
  struct scope scope = c->scope;
  scope.collectives = (scope.collectives + 1) * 0x9e3779b9u;
  remember(&files_and_windows, object, scope);
}

static void through(struct call *c, uintptr_t object) { within(c, &files_and_windows, object, false); }

static void all_through(struct call *c, uintptr_t object) { within(c, &files_and_windows, object, true); }

static void reaching(struct call *c, uintptr_t window, int target) {
  through(c, window);
  toward(c, target);
}

static void closing(struct call *c, uintptr_t object) {
  (void)c;
  drop(&files_and_windows, object);
}

/* The beginning and the end. */

static void initialized(struct call *c) {
  static char version[LONGEST_VERSION];
  int level = 0, length;
  mpi.Query_thread(&level);
  mpi.threaded = level == THREAD_MULTIPLE;
  if (mpi.Get_library_version(version, &length) == 0) log_library(version);
  define_first_communicators();
  recording = true;
  on(c, mpi.world);
  log_identify(c->scope.rank, c->scope.size);
}

static void finalizing(struct call *c) { together(c, mpi.world); }

static void finalized(struct call *c) {
  (void)c;
  recording = false;
  log_finalized();
}

#include "wrappers.inc"
