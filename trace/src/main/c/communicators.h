/*
 * Records each new communicator's parent and members. The analysis computes the global ids from the logs later. So
 * tracing adds no message, and cannot hang on a peer that is not traced.
 */
#pragma once

#include <string.h>

#include "sessions.h"

static struct handles communicators;
static uint32_t last_id = SELF;

static struct scope query_scope(handle comm, uint32_t id) {
  struct scope scope = {.id = id};
  int inter = 0;
  if (mpi.Comm_test_inter(comm, &inter) != 0) return (struct scope){0};
  mpi.Comm_rank(comm, &scope.rank);
  mpi.Comm_size(comm, &scope.size);
  if (inter) mpi.Comm_remote_size(comm, &scope.remote_size);
  return scope;
}

static void add_handle(struct handles *table, uintptr_t key, struct scope scope) {
  lock_tables();
  handles_put(table, &(struct slot){.key = key, .scope = scope});
  unlock_tables();
}

/* An earlier communicator. A new one's members are recorded as indices into its members, local ones first. */
struct base {
  handle comm;
  struct scope scope;
};

static int base_group(struct base base, bool remote, handle *group) {
  if (base.comm == mpi.world && !world_initialized) return world_group_of_session(group);
  return (remote ? mpi.Comm_remote_group : mpi.Comm_group)(base.comm, group);
}

/* Finds one group's members in the base. A process that is not in the base gets the index NO_RANK. */
static void find_members(handle comm, bool remote, int size, struct base base, int *indices, int *work) {
  int *ranks = work, *found = work + size;
  handle group, among;
  for (int i = 0; i < size; i++) ranks[i] = i, indices[i] = NO_RANK;
  if ((remote ? mpi.Comm_remote_group : mpi.Comm_group)(comm, &group) != 0) return;
  for (int other = 0; other <= (base.scope.remote_size > 0); other++) {
    if (base_group(base, other, &among) != 0) continue;
    if (mpi.Group_translate_ranks(group, size, ranks, among, found) == 0) {
      for (int i = 0; i < size; i++) {
        if (found[i] != UNDEFINED) indices[i] = found[i] + (other ? base.scope.size : 0);
      }
    }
    mpi.Group_free(&among);
  }
  mpi.Group_free(&group);
}

static struct record member_range(uint32_t base, bool remote, int first, int stride, int count) {
  return (struct record){.start = first, .end = stride, .bytes = count, .tag = remote, .comm = base, .kind = MEMBERS};
}

/* Writes one group's members as ranges with a constant stride, and returns the number of records. */
static int list_members(handle comm, bool remote, int size, struct base base, int *work, struct record *out) {
  int *indices = work, count = 0;
  find_members(comm, remote, size, base, indices, work + size);
  for (int from = 0, to; from < size; from = to) {
    bool known = indices[from] != NO_RANK;
    int stride = from + 1 < size ? indices[from + 1] - indices[from] : 0;
    for (to = from + 1; to < size; to++) {
      if ((indices[to] != NO_RANK) != known || indices[to] - indices[to - 1] != stride) break;
    }
    out[count++] = member_range(known ? base.scope.id : 0, remote, indices[from], stride, to - from);
  }
  return count;
}

static struct record definition(uint32_t id, uint32_t parent, enum origin origin, int name) {
  return (struct record){
      .start = log_ticks(), .peer = (int32_t)parent, .tag = origin, .comm = id, .name = (uint16_t)name, .kind = DEFINE};
}

/* The id is taken under the lock, so that the log has parents before their children and the ids in order. */
static struct scope define(handle comm, struct scope scope, struct record *records, int count) {
  lock_tables();
  scope.id = records[count - 1].comm = ++last_id;
  log_define(records, count);
  handles_put(&communicators, &(struct slot){.key = comm, .scope = scope});
  unlock_tables();
  return scope;
}

/* Defines a communicator whose local members are in its parent, and whose remote members may be in `other`. */
static struct scope define_by_members(handle comm, struct base parent, struct base other, enum origin origin,
                                      int name) {
  struct scope scope = query_scope(comm, 1);
  size_t most = (size_t)scope.size + (size_t)scope.remote_size;
  struct record *records = malloc((most + 1) * sizeof *records);
  int *work = malloc(3 * most * sizeof *work + 1);
  if (scope.id && records && work) {
    int count = list_members(comm, false, scope.size, parent, work, records);
    if (scope.remote_size) count += list_members(comm, true, scope.remote_size, other, work, records + count);
    if (origin == AS_INTRA && scope.remote_size) origin = AS_INTER;
    records[count++] = definition(0, parent.scope.id, origin, name);
    scope = define(comm, scope, records, count);
  } else {
    scope = (struct scope){0};
  }
  free(records);
  free(work);
  return scope;
}

/* Makes no MPI query, because the result of MPI_Comm_idup cannot be used until its request completes. */
static void define_duplicate(handle comm, struct scope parent, int name) {
  struct record records[3] = {member_range(parent.id, false, 0, 1, parent.size)};
  int count = 1;
  if (parent.remote_size) records[count++] = member_range(parent.id, true, parent.size, 1, parent.remote_size);
  records[count++] = definition(0, parent.id, parent.remote_size ? AS_INTER : AS_INTRA, name);
  parent.collectives = 0;
  define(comm, parent, records, count);
}

static struct base world(void) { return (struct base){mpi.world, {.id = WORLD}}; }

/* A communicator that an untraced call created is recorded as a child of the world. */
static bool define_untraced(handle comm) {
  return comm && comm != mpi.no_comm && define_by_members(comm, world(), world(), AS_INTRA, 0).id;
}

static void define_label(handle comm, uint32_t id) {
  char text[LONGEST_NAME + LABEL_BYTES] = "";
  struct record records[LONGEST_NAME / LABEL_BYTES + 1];
  int length = 0, count = 0;
  if (mpi.Comm_get_name(comm, text, &length) != 0) return;
  for (int at = 0; at == 0 || at < length; at += LABEL_BYTES) {
    records[count] = (struct record){.comm = id, .kind = LABEL, .part = at > 0};
    memcpy(&records[count++], text + at, LABEL_BYTES);
  }
  log_define(records, count);
}

static void define_first_communicators(void) {
  handle parent;
  add_handle(&communicators, mpi.world, query_scope(mpi.world, WORLD));
  add_handle(&communicators, mpi.self, query_scope(mpi.self, SELF));
  define_label(mpi.world, WORLD);
  define_label(mpi.self, SELF);
  if (mpi.Comm_get_parent(&parent) == 0 && parent != mpi.no_comm) {
    define_by_members(parent, world(), world(), BY_BEING_SPAWNED, 0);
  }
}
