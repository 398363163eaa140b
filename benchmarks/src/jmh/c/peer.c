/* libopen-pal's side of the buffer benchmarks. Each operation is one call from Java. */
#include "opal_config.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opal/constants.h"
#include "opal/dss/dss.h"
#include "opal/runtime/opal.h"

static opal_data_type_t type;
static int32_t count;
static void *values, *unpacked;
static opal_buffer_t *packed, *received;

static void check(int status) {
  if (status != OPAL_SUCCESS) {
    fprintf(stderr, "libopen-pal failed with %d\n", status);
    abort();
  }
}

static opal_buffer_t *load(const void *bytes, int32_t size) {
  opal_buffer_t *buffer = OBJ_NEW(opal_buffer_t);
  check(opal_dss.load(buffer, memcpy(malloc(size), bytes, size), size));
  return buffer;
}

static void unpack(opal_buffer_t *buffer, void *target) {
  int32_t room = count;
  check(opal_dss.unpack(buffer, target, &room, type));
  OBJ_RELEASE(buffer);
}

static opal_buffer_t *pack(void) {
  opal_buffer_t *buffer = OBJ_NEW(opal_buffer_t);
  check(opal_dss.pack(buffer, values, count, type));
  return buffer;
}

/* Takes the values to work on from an item that Java packed, so both sides have the same. */
void peer_adopt(const void *bytes, int32_t size, int32_t its_type, int32_t its_count) {
  int argc = 0;
  char **argv = NULL;
  check(opal_init_util(&argc, &argv));
  type = its_type;
  count = its_count;
  values = calloc(count, sizeof(int64_t));
  unpacked = calloc(count, sizeof(int64_t));
  unpack(load(bytes, size), values);
  packed = pack();
}

int32_t peer_packs_as(const void *bytes, int32_t size) {
  return packed->bytes_used == (size_t)size && memcmp(packed->base_ptr, bytes, size) == 0;
}

void peer_pack(void) {
  opal_buffer_t *buffer = pack();
  OBJ_RELEASE(buffer);
}

void peer_receive(void) { received = load(packed->base_ptr, packed->bytes_used); }

/* Freeing is timed, because the Java side's time includes garbage collection. */
void peer_unpack(void) {
  unpack(received, unpacked);
  for (int32_t i = 0; type == OPAL_VALUE && i < count; i++) {
    OBJ_RELEASE(((opal_value_t **)unpacked)[i]);
  }
}
