/*
 * Hooks that count a call's bytes. They query a datatype only after the call has succeeded with a count above 0,
 * because only then must the datatype be valid.
 */
#pragma once

#include "call.h"

static inline int64_t size_of(int64_t count, handle type) {
  int64_t size = 0;
  if (count > 0) mpi.Type_size_x(type, &size);
  return count * size;
}

static inline void add_bytes(struct call *c, int64_t count, handle type) {
  if (!c->proc_null) c->record->bytes += size_of(count, type);
}

/* The root of a gather or scatter on an inter-communicator has no block of its own. */
static void add_own_block(struct call *c, int64_t count, handle type) {
  if (!c->is_mpi_root) add_bytes(c, count, type);
}

static bool in_place(struct call *c, word buffer) {
  return !c->scope.remote_size && buffer == (c->fortran ? mpi.fortran_in_place : (word)IN_PLACE);
}

static int64_t count_at(struct counts counts, int i) {
  return counts.large ? ((const int64_t *)counts.values)[i] : ((const int *)counts.values)[i];
}

static int64_t own_count(struct call *c, struct counts counts) { return count_at(counts, c->scope.rank); }

static int64_t sum(struct call *c, struct counts counts, int n) {
  int64_t total = 0;
  for (int i = 0; i < n && !c->proc_null; i++) total += count_at(counts, i);
  return total;
}

static void add_bytes_each(struct call *c, struct counts counts, word types, int n) {
  for (int i = 0; i < n; i++) add_bytes(c, count_at(counts, i), HANDLE_AT(c, Type, types, i));
}

static int local_size(struct call *c) { return c->scope.size; }

static int peer_count(struct call *c) { return c->scope.remote_size ? c->scope.remote_size : c->scope.size; }

static int neighbor_count(struct call *c) {
  int topology = UNDEFINED, count = 0, unused;
  mpi.Topo_test(c->comm, &topology);
  if (topology == CART) mpi.Cartdim_get(c->comm, &count);
  if (topology == GRAPH) mpi.Graph_neighbors_count(c->comm, c->scope.rank, &count);
  if (topology == DIST_GRAPH) mpi.Dist_graph_neighbors_count(c->comm, &unused, &count, &unused);
  return topology == CART ? 2 * count : count;
}
