/* A value of each common PMIx type, most of them a rank's own. Samples.java has the same list. */
#include <pmix.h>

enum { LONG_TEXT = 20000, MANY_BYTES = 300000, MAX_SAMPLES = 40 };

typedef struct {
  const char *key;
  pmix_value_t value;
} sample_t;

static inline pmix_data_array_t *array_of(pmix_data_type_t type, size_t count, const void *from, size_t bytes) {
  pmix_data_array_t *array = malloc(sizeof *array);
  *array = (pmix_data_array_t){type, count, memcpy(malloc(bytes), from, bytes)};
  return array;
}

/* The list ends with a null key. */
static inline sample_t *samples_of(const pmix_proc_t *owner) {
  int r = owner->rank;
  char *name, *text = calloc(LONG_TEXT + 1, 1), *bytes = malloc(MANY_BYTES);
  CHECK(asprintf(&name, "größe %d", r) > 0);
  for (int i = 0; i < LONG_TEXT; i++) text[i] = 'a' + (i + r) % 26;
  for (int i = 0; i < MANY_BYTES; i++) bytes[i] = i * 7 + r;
  pmix_proc_t *proc = memcpy(malloc(sizeof *proc), owner, sizeof *proc);
  int32_t numbers[] = {INT32_MIN, r, INT32_MAX};
  char *words[] = {"one", name};
  pmix_info_t infos[] = {{.key = "count", .value = {PMIX_UINT16, {.uint16 = r}}},
                         {.key = "name", .value = {PMIX_STRING, {.string = name}}}};

  sample_t samples[MAX_SAMPLES] = {
      {"bool", {PMIX_BOOL, {.flag = r % 2}}},
      {"byte", {PMIX_BYTE, {.byte = 200 + r}}},
      {"size", {PMIX_SIZE, {.size = (1UL << 40) + r}}},
      {"pid", {PMIX_PID, {.pid = 70000 + r}}},
      {"int", {PMIX_INT, {.integer = -1 - r}}},
      {"int8", {PMIX_INT8, {.int8 = INT8_MIN + r}}},
      {"int16", {PMIX_INT16, {.int16 = INT16_MIN + r}}},
      {"int32", {PMIX_INT32, {.int32 = INT32_MIN + r}}},
      {"int64", {PMIX_INT64, {.int64 = INT64_MIN + r}}},
      {"uint", {PMIX_UINT, {.uint = UINT32_MAX - r}}},
      {"uint8", {PMIX_UINT8, {.uint8 = UINT8_MAX - r}}},
      {"uint16", {PMIX_UINT16, {.uint16 = UINT16_MAX - r}}},
      {"uint32", {PMIX_UINT32, {.uint32 = UINT32_MAX - r}}},
      {"uint64", {PMIX_UINT64, {.uint64 = UINT64_MAX - r}}},
      /* libpmix writes only six decimals. */
      {"float", {PMIX_FLOAT, {.fval = r + 0.25f}}},
      {"double", {PMIX_DOUBLE, {.dval = -1e9 - r - 0.125}}},
      {"time", {PMIX_TIME, {.time = 4000000000L + r}}},
      {"timeval", {PMIX_TIMEVAL, {.tv = {r, 999999}}}},
      {"status", {PMIX_STATUS, {.status = PMIX_ERR_TIMEOUT}}},
      {"rank", {PMIX_PROC_RANK, {.rank = r}}},
      {"proc", {PMIX_PROC, {.proc = proc}}},
      {"string", {PMIX_STRING, {.string = name}}},
      {"empty string", {PMIX_STRING, {.string = ""}}},
      {"long string", {PMIX_STRING, {.string = text}}},
      {"bytes", {PMIX_BYTE_OBJECT, {.bo = {bytes, 256}}}},
      {"many bytes", {PMIX_BYTE_OBJECT, {.bo = {bytes, MANY_BYTES}}}},
      {"numbers", {PMIX_DATA_ARRAY, {.darray = array_of(PMIX_INT32, 3, numbers, sizeof numbers)}}},
      {"words", {PMIX_DATA_ARRAY, {.darray = array_of(PMIX_STRING, 2, words, sizeof words)}}},
      {"infos", {PMIX_DATA_ARRAY, {.darray = array_of(PMIX_INFO, 2, infos, sizeof infos)}}},
  };
  return memcpy(malloc(sizeof samples), samples, sizeof samples);
}

static inline bool same_value(const pmix_value_t *got, const pmix_value_t *wanted);

static bool same_array(const pmix_data_array_t *a, const pmix_data_array_t *b) {
  bool same = a->type == b->type && a->size == b->size;
  for (size_t i = 0; same && i < a->size; i++) {
    if (a->type == PMIX_INT32) {
      same = ((int32_t *)a->array)[i] == ((int32_t *)b->array)[i];
    } else if (a->type == PMIX_STRING) {
      same = strcmp(((char **)a->array)[i], ((char **)b->array)[i]) == 0;
    } else {
      pmix_info_t *x = (pmix_info_t *)a->array + i, *y = (pmix_info_t *)b->array + i;
      same = strcmp(x->key, y->key) == 0 && same_value(&x->value, &y->value);
    }
  }
  return same;
}

static inline bool same_value(const pmix_value_t *got, const pmix_value_t *wanted) {
#define SAME(field) (got->data.field == wanted->data.field)
  if (got->type != wanted->type) return false;
  switch (got->type) {
    case PMIX_BOOL: return SAME(flag);
    case PMIX_BYTE: case PMIX_INT8: case PMIX_UINT8: return SAME(uint8);
    case PMIX_INT16: case PMIX_UINT16: return SAME(uint16);
    case PMIX_INT: case PMIX_UINT: case PMIX_INT32: case PMIX_UINT32:
    case PMIX_PID: case PMIX_STATUS: case PMIX_PROC_RANK: return SAME(uint32);
    case PMIX_INT64: case PMIX_UINT64: case PMIX_SIZE: case PMIX_TIME: return SAME(uint64);
    case PMIX_FLOAT: return SAME(fval);
    case PMIX_DOUBLE: return SAME(dval);
    case PMIX_TIMEVAL: return SAME(tv.tv_sec) && SAME(tv.tv_usec);
    case PMIX_STRING: return strcmp(got->data.string, wanted->data.string) == 0;
    case PMIX_PROC: return SAME(proc->rank) && strcmp(got->data.proc->nspace, wanted->data.proc->nspace) == 0;
    case PMIX_BYTE_OBJECT: return SAME(bo.size) && memcmp(got->data.bo.bytes, wanted->data.bo.bytes, got->data.bo.size) == 0;
    case PMIX_DATA_ARRAY: return same_array(got->data.darray, wanted->data.darray);
    default: return false;
  }
#undef SAME
}
