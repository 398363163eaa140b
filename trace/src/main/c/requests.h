/* Hooks for statuses, requests and matched messages, which give the source, tag and size of what was received. */
#pragma once

#include "byte_counts.h"

/* The completion of a send is recorded only if its call took longer than this, and so may have waited. */
enum { MIN_SEND_WAIT_TICKS = 20000 };

static struct handles requests, messages;
static uint64_t last_serial;

/* Statuses. The hooks need them, so MPI_STATUS_IGNORE is replaced with a status of our own. */

static inline bool is_ignored(struct call *c, word statuses) {
  return c->fortran ? statuses == mpi.fortran_no_status || statuses == mpi.fortran_no_statuses
                    : statuses == (word)STATUS_IGNORE;
}

static inline void keep_status(struct call *c, word *status) {
  if (is_ignored(c, *status)) *status = (word)&c->own_status;
  c->statuses = (struct status *)*status;
}

static inline bool read_status(const struct status *status, struct record *record) {
  if (status->source < 0 || status_cancelled(status)) return false;
  record->peer = status->source;
  record->tag = status->tag;
  record->bytes = status_bytes(status);
  return true;
}

static inline void record_status(struct call *c, enum kind kind) {
  if (c->proc_null || !read_status(c->statuses, c->record)) return;
  if (kind == PROBE) c->record->bytes = 0;
  c->record->kind = kind;
}

static void record_receive_part(struct call *c) {
  struct record part = {.comm = c->record->comm, .name = c->name, .kind = RECEIVE};
  if (read_status(c->statuses, &part)) log_part(c->thread, part);
}

static void add_status_bytes(struct call *c) { c->record->bytes = status_bytes(c->statuses); }

static void record_failed_poll(struct call *c) { c->record->kind = POLL; }

/* Requests and matched messages. */

static inline struct pending pending_of(struct call *c, enum kind kind) {
  const struct record *r = c->record;
  return (struct pending){
      .record = {.peer = r->peer, .tag = r->tag, .comm = r->comm, .name = c->name, .kind = c->proc_null ? CALL : kind}};
}

static inline void track(struct handles *table, handle key, struct pending pending) {
  lock_tables();
  pending.serial = ++last_serial;
  handles_put(table, &(struct slot){.key = key, .pending = pending});
  unlock_tables();
}

static inline void track_request(struct call *c, word request, enum kind completion) {
  if (c->record->kind == COLLECTIVE) c->record->kind = BEGIN;
  track(&requests, HANDLE_AT(c, Request, request, 0), pending_of(c, completion));
}

static void track_sendrecv(struct call *c, word request, int source, int tag, int64_t count, handle type) {
  struct pending pending = pending_of(c, CALL);
  pending.as_posted = source >= 0 && tag >= 0;
  pending.record.kind = source == PROC_NULL ? CALL : RECEIVE;
  pending.record.peer = source < 0 ? NO_RANK : source;
  pending.record.tag = tag;
  pending.record.bytes = size_of(count, type);
  track(&requests, HANDLE_AT(c, Request, request, 0), pending);
}

static void track_persistent(struct call *c, word request, enum kind completion, int64_t count, handle type) {
  struct pending pending = pending_of(c, completion);
  pending.persistent = true;
  pending.record.bytes = size_of(count, type);
  track(&requests, HANDLE_AT(c, Request, request, 0), pending);
}

static void track_message(struct call *c, handle message) {
  record_status(c, PROBE);
  track(&messages, message, pending_of(c, RECEIVE));
}

static inline void copy_envelope(struct call *c, const struct record *pending) {
  c->record->comm = pending->comm;
  c->record->peer = pending->peer;
  c->record->tag = pending->tag;
}

static void take_message(struct call *c, handle message) {
  lock_tables();
  struct slot *slot = handles_find(&messages, message);
  if (slot) copy_envelope(c, &slot->pending.record);
  handles_remove(&messages, slot);
  unlock_tables();
}

static inline struct slot *saved_requests(struct call *c) { return c->thread->scratch; }

static bool enlarge_scratch(struct thread_log *thread, size_t size) {
  void *larger = realloc(thread->scratch, 2 * size);
  if (!larger) return false;
  thread->scratch = larger;
  thread->scratch_size = 2 * size;
  return true;
}

/*
 * Copies the requests' entries before the call. MPI resets the handles of completed requests, and another thread may
 * reuse them before this call returns.
 */
static inline void save_requests(struct call *c, int n, word array) {
  size_t size = (size_t)n * (sizeof(struct slot) + sizeof(struct status));
  c->request_count = n > 0 && array && (size <= c->thread->scratch_size || enlarge_scratch(c->thread, size)) ? n : 0;
  lock_tables();
  for (int i = c->request_count - 1; i >= 0; i--) {
    struct slot *slot = handles_find(&requests, HANDLE_AT(c, Request, array, i));
    saved_requests(c)[i].key = 0;
    if (slot) {
      saved_requests(c)[i] = *slot;
      copy_envelope(c, &slot->pending.record);
    }
  }
  unlock_tables();
}

static void keep_statuses(struct call *c, word *statuses) {
  if (c->request_count && is_ignored(c, *statuses)) *statuses = (word)(saved_requests(c) + c->request_count);
  c->statuses = (struct status *)*statuses;
}

static inline void untrack(const struct slot *request) {
  lock_tables();
  struct slot *slot = handles_find(&requests, request->key);
  if (slot && slot->pending.serial == request->pending.serial) handles_remove(&requests, slot);
  unlock_tables();
}

static inline void complete(struct call *c, int i, const struct status *status) {
  if (i < 0 || i >= c->request_count || !saved_requests(c)[i].key) return;
  const struct slot *request = &saved_requests(c)[i];
  struct record part = request->pending.record;
  if (!request->pending.persistent) untrack(request);
  if (part.kind == RECEIVE) {
    if (request->pending.as_posted || read_status(status, &part)) log_part(c->thread, part);
  } else if (part.kind == FINISH || (part.kind == SENT && c->record->end - c->record->start > MIN_SEND_WAIT_TICKS)) {
    part.bytes = 0;
    log_part(c->thread, part);
  }
}

static void complete_all(struct call *c) {
  for (int i = 0; i < c->request_count; i++) complete(c, i, &c->statuses[i]);
}

static void complete_one(struct call *c, int index) { complete(c, index - c->fortran, c->statuses); }

static void complete_some(struct call *c, int count, const int *indices) {
  if (count == 0) record_failed_poll(c);
  for (int i = 0; i < count; i++) complete(c, indices[i] - c->fortran, &c->statuses[i]);
}

static void record_starts(struct call *c) {
  for (int i = 0; i < c->request_count; i++) {
    if (!saved_requests(c)[i].key || saved_requests(c)[i].pending.record.kind != SENT) continue;
    struct record part = saved_requests(c)[i].pending.record;
    part.kind = SEND;
    log_part(c->thread, part);
  }
}

static void free_request(struct call *c) {
  if (c->request_count && saved_requests(c)->key) untrack(saved_requests(c));
}
