/*
 * Asks for every key in the file that is its argument, which has a name and a key on each line. Rank 0
 * prints "NAME HOW TYPE VALUE" for each answer. HOW is "job", "self" or "peer" for a get, or "query".
 */
#include "pmix_rank.h"

#define MAX_SHOWN 200

static void print_value(const pmix_value_t *value) {
  const pmix_data_array_t *array = value->data.darray;
  switch (value->type) {
    case PMIX_STRING:
      for (size_t i = 0; value->data.string && value->data.string[i] && i < MAX_SHOWN; i++) {
        putchar(value->data.string[i] == '\n' ? ' ' : value->data.string[i]);
      }
      break;
    case PMIX_BOOL: printf("%d", value->data.flag); break;
    case PMIX_UINT16: printf("%u", value->data.uint16); break;
    case PMIX_UINT32:
    case PMIX_PROC_RANK: printf("%u", value->data.uint32); break;
    case PMIX_UINT64:
    case PMIX_SIZE: printf("%lu", value->data.uint64); break;
    case PMIX_PID: printf("%d", value->data.pid); break;
    case PMIX_DATA_ARRAY:
      printf("%s", PMIx_Data_type_string(array->type));
      for (size_t i = 0; i < array->size; i++) {
        if (array->type == PMIX_PROC) printf(" %u", ((pmix_proc_t *)array->array)[i].rank);
        if (array->type == PMIX_STRING) printf(" %s", ((char **)array->array)[i]);
      }
      break;
  }
}

static void print(const char *name, const char *how, pmix_value_t *value) {
  expand(value);
  printf("%s %s %s ", name, how, PMIx_Data_type_string(value->type));
  print_value(value);
  printf("\n");
}

static void get(const char *name, const char *key, const char *how, pmix_rank_t rank) {
  pmix_value_t *got = NULL;
  if (PMIx_Get(peer(rank), key, &FLAG(PMIX_IMMEDIATE), 1, &got) == PMIX_SUCCESS && got) print(name, how, got);
}

static void query(const char *name, char *key) {
  pmix_info_t qualifiers[] = {
      {.key = PMIX_NSPACE, .value = TEXT(self.nspace)},
      {.key = PMIX_PSET_NAME, .value = TEXT("first")},
  };
  pmix_info_t group = {.key = PMIX_GROUP_ID, .value = TEXT("everyone")};
  bool of_group = strcmp(key, "pmix.qry.pgrpmems") == 0;
  pmix_query_t question = {(char *[]){key, NULL}, of_group ? &group : qualifiers, of_group ? 1 : 2};
  pmix_info_t *answers = NULL;
  size_t count = 0;
  if (PMIx_Query_info(&question, 1, &answers, &count) == PMIX_SUCCESS && count > 0) {
    print(name, "query", &answers[0].value);
  }
}

int main(int argc, char **argv) {
  CHECK(argc >= 2);
  OK(PMIx_Init(&self, NULL, 0));
  pmix_info_t *results;
  size_t count;
  pmix_proc_t members[] = {*peer(0), *peer(1), *peer(2)};
  OK(PMIx_Group_construct("everyone", members, 3, &FLAG(PMIX_GROUP_ASSIGN_CONTEXT_ID), 1, &results, &count));
  if (self.rank == 0) {
    FILE *list = fopen(argv[1], "r");
    CHECK(list != NULL);
    char name[128], key[128];
    setlinebuf(stdout);
    while (fscanf(list, "%127s %127s", name, key) == 2) {
      /* The query is first, because libpmix answers one from what a get has cached. */
      query(name, key);
      get(name, key, "job", PMIX_RANK_WILDCARD);
      get(name, key, "self", 0);
      get(name, key, "peer", 2);
    }
  }
  fence();
  OK(PMIx_Group_destruct("everyone", NULL, 0));
  OK(PMIx_Finalize(NULL, 0));
  return 0;
}
