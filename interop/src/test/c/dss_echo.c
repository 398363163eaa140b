/*
 * dss_echo MODE IN OUT ID...: libopen-pal unpacks an item of each type from IN, prints every field
 * on a line, and packs the values again into OUT. With no arguments it lists its types.
 */
#include "opal_config.h"

#include <inttypes.h>
#include <string.h>

#include "check.h"
#include "opal/dss/dss.h"
#include "opal/dss/dss_internal.h"
#include "opal/runtime/opal.h"

/* A type of the user's own, which the Java side registers too. */
#define PARTICLE 100
typedef struct {
  int64_t id;
  double charge;
} particle;

static int pack_particles(opal_buffer_t *buffer, const void *values, int32_t count, opal_data_type_t type) {
  EXPECT(PARTICLE, type);
  for (const particle *p = values; count-- > 0; p++) {
    OK(opal_dss_pack_buffer(buffer, &p->id, 1, OPAL_INT64));
    OK(opal_dss.pack(buffer, &p->charge, 1, OPAL_DOUBLE));
  }
  return 0;
}

static int unpack_particles(opal_buffer_t *buffer, void *values, int32_t *count, opal_data_type_t type) {
  EXPECT(PARTICLE, type);
  int32_t one = 1;
  for (particle *p = values; p < (particle *)values + *count; p++) {
    OK(opal_dss_unpack_buffer(buffer, &p->id, &one, OPAL_INT64));
    OK(opal_dss.unpack(buffer, &p->charge, &one, OPAL_DOUBLE));
  }
  return 0;
}

static void register_particles(void) {
  opal_data_type_t id = PARTICLE;
  /* Registering demands the other three functions, and nothing here calls them. */
  void *unused = abort;
  OK(opal_dss.register_type(pack_particles, unpack_particles, unused, unused, unused, true, "PARTICLE", &id));
}

/* Numbers are shown as their bits, floats too. */
static size_t bits(const void *value, size_t size) {
  uint64_t number = size == 1   ? *(const uint8_t *)value
                    : size == 2 ? *(const uint16_t *)value
                    : size == 4 ? *(const uint32_t *)value
                                : *(const uint64_t *)value;
  printf("%0*" PRIx64 "\n", (int)(2 * size), number);
  return size;
}
#define BITS(field) bits(&(field), sizeof(field))

static void bytes(const void *start, size_t size) {
  putchar('<');
  for (size_t i = 0; i < size; i++) printf("%02x", ((const uint8_t *)start)[i]);
  puts(">");
}

static void text(const char *string) {
  if (string) bytes(string, strlen(string));
  else puts("null");
}

static size_t show(opal_data_type_t type, const void *slot);

static void show_object(opal_data_type_t type, const void *object) {
  if (type == OPAL_BYTE_OBJECT) {
    const opal_byte_object_t *blob = object;
    bytes(blob->bytes, blob->size);
  } else if (type == OPAL_BUFFER) {
    const opal_buffer_t *inner = object;
    bytes(inner->base_ptr, inner->bytes_used);
  } else if (type == OPAL_VALUE) {
    const opal_value_t *keyed = object;
    text(keyed->key);
    BITS(keyed->type);
    if (keyed->type == OPAL_BYTE_OBJECT) show_object(keyed->type, &keyed->data.bo);
    else if (keyed->type != OPAL_PTR) show(keyed->type, &keyed->data);
  } else {
    EXPECT(OPAL_PSTAT, type);
    const opal_pstats_t *s = object;
    text(s->node), BITS(s->rank), BITS(s->pid), text(s->cmd), BITS(s->state[0]);
    show(OPAL_TIMEVAL, &s->time), BITS(s->priority), BITS(s->num_threads);
    BITS(s->pss), BITS(s->vsize), BITS(s->rss), BITS(s->peak_vsize);
    BITS(s->processor), show(OPAL_TIMEVAL, &s->sample_time);
  }
}

/* Shows one element of the array that unpack filled, and gives its size. */
static size_t show(opal_data_type_t type, const void *slot) {
  switch (type) {
    case OPAL_NULL: case OPAL_BYTE: case OPAL_BOOL: case OPAL_INT8: case OPAL_UINT8: case OPAL_DATA_TYPE:
      return bits(slot, 1);
    case OPAL_INT16: case OPAL_UINT16:
      return bits(slot, 2);
    case OPAL_INT: case OPAL_UINT: case OPAL_INT32: case OPAL_UINT32: case OPAL_PID:
    case OPAL_JOBID: case OPAL_VPID: case OPAL_STATUS: case OPAL_FLOAT:
      return bits(slot, 4);
    case OPAL_INT64: case OPAL_UINT64: case OPAL_SIZE: case OPAL_TIME: case OPAL_DOUBLE:
      return bits(slot, 8);
    case OPAL_STRING:
      text(*(char *const *)slot);
      return sizeof(char *);
    case OPAL_TIMEVAL: {
      const struct timeval *time = slot;
      BITS(time->tv_sec), BITS(time->tv_usec);
      return sizeof *time;
    }
    case OPAL_NAME: {
      const opal_process_name_t *name = slot;
      BITS(name->jobid), BITS(name->vpid);
      return sizeof *name;
    }
    case OPAL_ENVAR: {
      const opal_envar_t *variable = slot;
      text(variable->envar), text(variable->value), BITS(variable->separator);
      return sizeof *variable;
    }
    case PARTICLE: {
      const particle *p = slot;
      BITS(p->id), BITS(p->charge);
      return sizeof *p;
    }
    default:
      show_object(type, *(void *const *)slot);
      return sizeof(void *);
  }
}

static void echo(opal_buffer_t *in, opal_buffer_t *out, opal_data_type_t type) {
  enum { ROOM = 64 };
  opal_envar_t largest[ROOM];
  memset(largest, 0, sizeof largest);
  int32_t count = ROOM;
  OK(opal_dss.unpack(in, largest, &count, type));
  BITS(count);
  const char *slot = (const char *)largest;
  for (int32_t i = 0; i < count; i++) slot += show(type, slot);
  OK(opal_dss.pack(out, largest, count, type));
}

static void load(opal_buffer_t *buffer, const char *path) {
  FILE *file = fopen(path, "rb");
  CHECK(file && fseek(file, 0, SEEK_END) == 0);
  long size = ftell(file);
  rewind(file);
  void *payload = malloc(size);
  EXPECT(size, fread(payload, 1, size, file));
  OK(opal_dss.load(buffer, payload, size));
  fclose(file);
}

int main(int argc, char **argv) {
  OK(opal_init_util(&argc, &argv));
  if (argc == 1) {
    for (int id = 0; id < PARTICLE; id++) {
      char *name = opal_dss.lookup_data_type(id);
      if (name) printf("%d %s %s\n", id, name, opal_dss.structured(id) ? "true" : "false");
    }
    return 0;
  }
  CHECK(argc > 4);
  register_particles();
  opal_buffer_t *in = OBJ_NEW(opal_buffer_t), *out = OBJ_NEW(opal_buffer_t);
  load(in, argv[2]);
  in->type = out->type = strcmp(argv[1], "described") ? OPAL_DSS_BUFFER_NON_DESC : OPAL_DSS_BUFFER_FULLY_DESC;
  for (int i = 4; i < argc; i++) echo(in, out, atoi(argv[i]));
  CHECK(in->unpack_ptr == in->pack_ptr);

  FILE *file = fopen(argv[3], "wb");
  CHECK(file && fwrite(out->base_ptr, 1, out->bytes_used, file) == out->bytes_used);
  return fclose(file);
}
