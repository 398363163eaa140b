/*
 * Follows the process's sessions and its MPI_Init. Calls are recorded while any of them is open, and the log counts as
 * finalized while none is. A program may open a new session after that, and goes on in the same log.
 */
#pragma once

#include "call.h"

static pthread_mutex_t sessions_lock = PTHREAD_MUTEX_INITIALIZER;
static struct handles sessions;
static int open_count; /* sessions and MPI_Init, from the start of the call that opens each */
static bool recording;
static bool world_initialized; /* whether MPI_COMM_WORLD may be used */

static void name_calls(void);

static bool open_log(void) {
  static char version[LONGEST_VERSION];
  int length;
  if (!log_open()) return false;
  name_calls();
  find_mpi();
  if (mpi.Get_library_version(version, &length) == 0) log_library(version);
  return true;
}

static RARE bool begin_recording(bool session) {
  static bool has_log;
  pthread_mutex_lock(&sessions_lock);
  bool begun = has_log = has_log || open_log();
  if (begun && open_count++ == 0) log_resumed();
  if (session) mpi.threaded = true; /* Each session has a thread level of its own. */
  __atomic_store_n(&recording, begun, __ATOMIC_RELEASE);
  pthread_mutex_unlock(&sessions_lock);
  return begun;
}

static RARE void end_recording(void) {
  pthread_mutex_lock(&sessions_lock);
  if (--open_count == 0) {
    __atomic_store_n(&recording, false, __ATOMIC_RELEASE);
    log_finalized();
  }
  pthread_mutex_unlock(&sessions_lock);
}

static void add_session(struct call *c, handle session) {
  (void)c;
  pthread_mutex_lock(&sessions_lock);
  handles_put(&sessions, &(struct slot){.key = session});
  pthread_mutex_unlock(&sessions_lock);
}

static void remove_session(struct call *c, handle session) {
  pthread_mutex_lock(&sessions_lock);
  struct slot *slot = handles_find(&sessions, session);
  c->ends_recording = slot;
  handles_remove(&sessions, slot);
  pthread_mutex_unlock(&sessions_lock);
}

/* The group of all the job's ranks, from any open session. Returns an MPI error code. */
static int world_group_of_session(handle *group) {
  int error = 1;
  pthread_mutex_lock(&sessions_lock);
  for (size_t i = 0; sessions.count && i <= sessions.mask && error; i++) {
    if (sessions.slots[i].key) error = mpi.Group_from_session_pset((handle)sessions.slots[i].key, "mpi://WORLD", group);
  }
  pthread_mutex_unlock(&sessions_lock);
  return error;
}
