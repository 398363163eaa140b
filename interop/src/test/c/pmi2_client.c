/* Swaps values through libpmi2 and prints what hello.c does. With an argument, rank 1 aborts. */
#include <slurm/pmi2.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

/* It holds the characters that the protocol itself uses. */
#define VALUE "%d; a=b c"

int main(int argc, char **argv) {
  int spawned, size, rank, app, found, length, sum = 0;
  char job[256], host[256], key[PMI2_MAX_KEYLEN], value[PMI2_MAX_VALLEN], wanted[64];
  OK(PMI2_Init(&spawned, &size, &rank, &app));
  CHECK(!spawned && app == 0);
  OK(PMI2_Job_GetId(job, sizeof job));
  if (argc > 1 && rank == 1) PMI2_Abort(1, argv[1]);

  sprintf(key, "share-%d", rank);
  sprintf(value, VALUE, rank + 1);
  OK(PMI2_KVS_Put(key, value));
  OK(PMI2_KVS_Fence());
  for (int peer = 0; peer < size; peer++) {
    sprintf(key, "share-%d", peer);
    sprintf(wanted, VALUE, peer + 1);
    OK(PMI2_KVS_Get(job, PMI2_ID_NULL, key, value, sizeof value, &length));
    CHECK(strcmp(value, wanted) == 0);
    sum += atoi(value);
  }
  CHECK(PMI2_KVS_Get(job, PMI2_ID_NULL, "never-put", value, sizeof value, &length) != PMI2_SUCCESS);

  sprintf(wanted, "(vector,(0,1,%d))", size);
  const char *mapping = getenv("WANTED_MAPPING");
  OK(PMI2_Info_GetJobAttr("PMI_process_mapping", value, sizeof value, &found));
  CHECK(found && strcmp(value, mapping ? mapping : wanted) == 0);

  /* The others on a host wait for its last rank's attribute, with no fence between. */
  gethostname(host, sizeof host);
  int last = atoi(getenv("MPI_LOCALRANKID")) == atoi(getenv("MPI_LOCALNRANKS")) - 1;
  if (last) OK(PMI2_Info_PutNodeAttr("host", host));
  OK(PMI2_Info_GetNodeAttr("host", value, sizeof value, &found, 1));
  CHECK(found);

  printf("rank %d of %d on %s: sum %d\n", rank, size, value, sum);
  return PMI2_Finalize();
}
