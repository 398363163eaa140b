/* What came from whom: statuses, and the requests and claimed messages that lead to them. */
#pragma once

#include "amounts.h"

/* A wait for a send that is shorter than this has waited for nobody. */
enum { BRIEF_TICKS = 20000 };

static struct handles requests, messages;
static uint64_t last_serial;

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
