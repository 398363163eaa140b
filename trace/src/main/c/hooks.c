/* What the rows of calls.txt note about a call. This file is compiled once for each binary interface. */
#include "communicators.h"

/* A wait for a send that is shorter than this has waited for nobody. */
enum { BRIEF_TICKS = 20000 };

static struct handles requests, messages, files_and_windows;
static uint64_t last_serial;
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

/* Where a call takes place. */

/* A collective takes the scope's next number, which is the same on all of its members. */
static inline bool within(struct call *c, struct handles *table, uintptr_t key, bool collective) {
  lock_tables();
  struct slot *slot = handles_find(table, key);
  c->scope = slot ? slot->scope : (struct scope){0};
  if (slot && collective) {
    c->record->tag = (int32_t)slot->scope.collectives++;
    c->record->kind = COLLECTIVE;
  }
  unlock_tables();
  c->record->comm = c->scope.id;
  return slot;
}

static inline void on_as(struct call *c, handle comm, bool collective) {
  c->comm = comm;
  if (!within(c, &communicators, comm, collective) && adopt(comm)) within(c, &communicators, comm, collective);
}

static void on(struct call *c, handle comm) { on_as(c, comm, false); }

static void alone(struct call *c) { on(c, mpi.self); }

static void together(struct call *c, handle comm) { on_as(c, comm, true); }

static inline void toward(struct call *c, int peer) {
  c->record->peer = peer < 0 ? NOBODY : peer;
  c->idle = peer == PROC_NULL;
}

static void rooted(struct call *c, handle comm, int root) {
  together(c, comm);
  toward(c, root);
  c->distant_root = root == ROOT;
}

static inline void facing(struct call *c, handle comm, int peer, int tag) {
  on_as(c, comm, false);
  toward(c, peer);
  c->record->tag = tag;
}

static inline void sending(struct call *c, handle comm, int dest, int tag) {
  facing(c, comm, dest, tag);
  if (dest >= 0) c->record->kind = SEND;
}

/* Bytes. A datatype is looked at only after success and with a count, since only then must it be valid. */

static inline int64_t size_of(int64_t count, handle type) {
  int64_t size = 0;
  if (count > 0) mpi.Type_size_x(type, &size);
  return count * size;
}

static inline void moved(struct call *c, int64_t count, handle type) {
  if (!c->idle) c->record->bytes += size_of(count, type);
}

/* The root of an inter-communicator's gather or scatter has no share of its own. */
static void shared(struct call *c, int64_t count, handle type) {
  if (!c->distant_root) moved(c, count, type);
}

static bool in_place(struct call *c, word buffer) {
  return !c->scope.remote_size && buffer == (c->fortran ? mpi.fortran_in_place : (word)IN_PLACE);
}

static int64_t count_at(struct counts counts, int i) {
  return counts.large ? ((const int64_t *)counts.values)[i] : ((const int *)counts.values)[i];
}

static int64_t own(struct call *c, struct counts counts) { return count_at(counts, c->scope.rank); }

static int64_t sum(struct call *c, struct counts counts, int n) {
  int64_t total = 0;
  for (int i = 0; i < n && !c->idle; i++) total += count_at(counts, i);
  return total;
}

static void moved_each(struct call *c, struct counts counts, word types, int n) {
  for (int i = 0; i < n; i++) moved(c, count_at(counts, i), HANDLE_AT(c, Type, types, i));
}

static int members(struct call *c) { return c->scope.size; }

static int peers(struct call *c) { return c->scope.remote_size ? c->scope.remote_size : c->scope.size; }

static int neighbors(struct call *c) {
  int topology = UNDEFINED, count = 0, unused;
  mpi.Topo_test(c->comm, &topology);
  if (topology == CART) mpi.Cartdim_get(c->comm, &count);
  if (topology == GRAPH) mpi.Graph_neighbors_count(c->comm, c->scope.rank, &count);
  if (topology == DIST_GRAPH) mpi.Dist_graph_neighbors_count(c->comm, &unused, &count, &unused);
  return topology == CART ? 2 * count : count;
}

/* Statuses. Only they say what came from whom, so where the program ignores them the call is given ours. */

static inline bool is_ignored(struct call *c, word statuses) {
  return c->fortran ? statuses == mpi.fortran_no_status || statuses == mpi.fortran_no_statuses
                    : statuses == (word)STATUS_IGNORE;
}

static inline void catching(struct call *c, word *status) {
  if (is_ignored(c, *status)) *status = (word)&c->own_status;
  c->statuses = (struct status *)*status;
}

static inline bool read_arrival(const struct status *status, struct record *record) {
  if (status->source < 0 || status_cancelled(status)) return false;
  record->peer = status->source;
  record->tag = status->tag;
  record->bytes = status_bytes(status);
  return true;
}

static inline void found(struct call *c, enum kind kind) {
  if (c->idle || !read_arrival(c->statuses, c->record)) return;
  if (kind == PROBE) c->record->bytes = 0;
  c->record->kind = kind;
}

static void also_received(struct call *c) {
  struct record part = {.comm = c->record->comm, .name = c->record->name, .kind = RECEIVE};
  if (read_arrival(c->statuses, &part)) log_part(c->lane, part);
}

static void transferred(struct call *c) { c->record->bytes = status_bytes(c->statuses); }

static void polled(struct call *c) { c->record->kind = POLL; }

/* Requests and claimed messages. */

static inline struct pending pending_of(struct call *c, enum kind kind) {
  const struct record *r = c->record;
  return (struct pending){
      .record = {.peer = r->peer, .tag = r->tag, .comm = r->comm, .name = r->name, .kind = c->idle ? CALL : kind}};
}

static inline void track(struct handles *table, handle key, struct pending pending) {
  lock_tables();
  pending.serial = ++last_serial;
  handles_put(table, &(struct slot){.key = key, .pending = pending});
  unlock_tables();
}

static inline void begun(struct call *c, word request, enum kind completion) {
  if (c->record->kind == COLLECTIVE) c->record->kind = BEGIN;
  track(&requests, HANDLE_AT(c, Request, request, 0), pending_of(c, completion));
}

static void also_posted(struct call *c, word request, int source, int tag, int64_t count, handle type) {
  struct pending pending = pending_of(c, CALL);
  pending.as_posted = source >= 0 && tag >= 0;
  pending.record.kind = source == PROC_NULL ? CALL : RECEIVE;
  pending.record.peer = source < 0 ? NOBODY : source;
  pending.record.tag = tag;
  pending.record.bytes = size_of(count, type);
  track(&requests, HANDLE_AT(c, Request, request, 0), pending);
}

static void prepared(struct call *c, word request, enum kind completion, int64_t count, handle type) {
  struct pending pending = pending_of(c, completion);
  pending.persistent = true;
  pending.record.bytes = size_of(count, type);
  track(&requests, HANDLE_AT(c, Request, request, 0), pending);
}

static void claimed(struct call *c, handle message) {
  found(c, PROBE);
  track(&messages, message, pending_of(c, RECEIVE));
}

static inline void concerning(struct call *c, const struct record *pending) {
  c->record->comm = pending->comm;
  c->record->peer = pending->peer;
  c->record->tag = pending->tag;
}

static void redeeming(struct call *c, handle message) {
  lock_tables();
  struct slot *slot = handles_find(&messages, message);
  if (slot) concerning(c, &slot->pending.record);
  handles_remove(&messages, slot);
  unlock_tables();
}

static inline struct slot *awaited(struct call *c) { return c->lane->scratch; }

static bool enlarge_scratch(struct lane *lane, size_t size) {
  void *larger = realloc(lane->scratch, 2 * size);
  if (!larger) return false;
  lane->scratch = larger;
  lane->scratch_size = 2 * size;
  return true;
}

/* Looks the requests up now: MPI clears the handles, and another thread may get them before this call returns. */
static inline void awaiting(struct call *c, int n, word array) {
  size_t size = (size_t)n * (sizeof(struct slot) + sizeof(struct status));
  c->awaited = n > 0 && array && (size <= c->lane->scratch_size || enlarge_scratch(c->lane, size)) ? n : 0;
  lock_tables();
  for (int i = c->awaited - 1; i >= 0; i--) {
    struct slot *slot = handles_find(&requests, HANDLE_AT(c, Request, array, i));
    awaited(c)[i].key = 0;
    if (slot) {
      awaited(c)[i] = *slot;
      concerning(c, &slot->pending.record);
    }
  }
  unlock_tables();
}

static void catching_all(struct call *c, word *statuses) {
  if (c->awaited && is_ignored(c, *statuses)) *statuses = (word)(awaited(c) + c->awaited);
  c->statuses = (struct status *)*statuses;
}

static inline void forget(const struct slot *request) {
  lock_tables();
  struct slot *slot = handles_find(&requests, request->key);
  if (slot && slot->pending.serial == request->pending.serial) handles_remove(&requests, slot);
  unlock_tables();
}

static inline void complete(struct call *c, int i, const struct status *status) {
  if (i < 0 || i >= c->awaited || !awaited(c)[i].key) return;
  const struct slot *request = &awaited(c)[i];
  struct record part = request->pending.record;
  if (!request->pending.persistent) forget(request);
  if (part.kind == RECEIVE) {
    if (request->pending.as_posted || read_arrival(status, &part)) log_part(c->lane, part);
  } else if (part.kind == FINISH || (part.kind == SENT && c->record->end - c->record->start > BRIEF_TICKS)) {
    part.bytes = 0;
    log_part(c->lane, part);
  }
}

static void completed_all(struct call *c) {
  for (int i = 0; i < c->awaited; i++) complete(c, i, &c->statuses[i]);
}

static void completed_one(struct call *c, int index) { complete(c, index - c->fortran, c->statuses); }

static void completed_some(struct call *c, int count, const int *indices) {
  if (count == 0) polled(c);
  for (int i = 0; i < count; i++) complete(c, indices[i] - c->fortran, &c->statuses[i]);
}

static void started(struct call *c) {
  for (int i = 0; i < c->awaited; i++) {
    if (!awaited(c)[i].key || awaited(c)[i].pending.record.kind != SENT) continue;
    struct record part = awaited(c)[i].pending.record;
    part.kind = SEND;
    log_part(c->lane, part);
  }
}

static void abandoned(struct call *c) {
  if (c->awaited && awaited(c)->key) forget(awaited(c));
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
