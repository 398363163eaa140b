/* Spawns two copies of itself through libpmi2. Each child prints what it was given. */
#include <slurm/pmi2.h>

#include "check.h"

int main(int argc, char **argv) {
  int spawned, size, rank, app, length;
  char job[256], port[PMI2_MAX_VALLEN];
  OK(PMI2_Init(&spawned, &size, &rank, &app));
  if (spawned) {
    CHECK(argc == 2);
    OK(PMI2_Job_GetId(job, sizeof job));
    OK(PMI2_KVS_Get(job, PMI2_ID_NULL, "port", port, sizeof port, &length));
    printf("rank %d of %d runs program %d with '%s' and port %s\n", rank, size, app, argv[1], port);
  } else {
    const char *programs[] = {argv[0], argv[0]}, *first[] = {"a b", NULL}, *second[] = {"c", NULL};
    const struct MPID_Info preput = {.key = "port", .value = "7"};
    int errors[2];
    OK(PMI2_Job_Spawn(2, programs, (int[]){1, 1}, (const char **[]){first, second}, (int[]){1, 1}, (int[]){0, 0},
                      (const struct MPID_Info *[]){NULL, NULL}, 1, (const struct MPID_Info *[]){&preput}, job, sizeof job,
                      errors));
  }
  return PMI2_Finalize();
}
