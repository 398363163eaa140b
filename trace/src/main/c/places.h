/* Where a call takes place: its communicator, and the rank that it faces. */
#pragma once

#include "communicators.h"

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
