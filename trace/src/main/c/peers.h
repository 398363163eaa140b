/* Hooks that record a call's communicator, peer and tag. */
#pragma once

#include "communicators.h"

/* Looks up the call's scope. A collective takes the next sequence number, which is the same on all members. */
static inline __attribute__((always_inline)) bool set_scope(struct call *c, struct handles *table, uintptr_t key,
                                                            bool collective) {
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

static RARE void set_untraced_comm(struct call *c, bool collective) {
  if (define_untraced(c->comm)) set_scope(c, &communicators, c->comm, collective);
}

static inline void set_comm_as(struct call *c, handle comm, bool collective) {
  c->comm = comm;
  if (!set_scope(c, &communicators, comm, collective)) set_untraced_comm(c, collective);
}

static void set_comm(struct call *c, handle comm) { set_comm_as(c, comm, false); }

static void set_comm_self(struct call *c) { set_comm(c, mpi.self); }

static void set_collective(struct call *c, handle comm) { set_comm_as(c, comm, true); }

static inline void set_peer(struct call *c, int peer) {
  c->record->peer = peer < 0 ? NO_RANK : peer;
  c->proc_null = peer == PROC_NULL;
}

static void set_rooted_collective(struct call *c, handle comm, int root) {
  set_collective(c, comm);
  set_peer(c, root);
  c->is_mpi_root = root == ROOT;
}

static inline void set_peer_and_tag(struct call *c, handle comm, int peer, int tag) {
  set_comm_as(c, comm, false);
  set_peer(c, peer);
  c->record->tag = tag;
}

static inline void set_send(struct call *c, handle comm, int dest, int tag) {
  set_peer_and_tag(c, comm, dest, tag);
  if (dest >= 0) c->record->kind = SEND;
}
