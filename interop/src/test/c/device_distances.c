/* Prints the device distances that the PMIx server gives this rank, asked for as Open MPI does. */
#include <pmix.h>
#include <stdio.h>

int main(void) {
  pmix_proc_t self;
  pmix_info_t optional = {.key = PMIX_OPTIONAL, .value = {.type = PMIX_BOOL, .data.flag = true}};
  pmix_value_t *size, *value;
  if (PMIx_Init(&self, NULL, 0)) return 1;
  pmix_proc_t job = self;
  job.rank = PMIX_RANK_WILDCARD;
  if (PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &size)) return 1;
  if (PMIx_Get(&self, PMIX_DEVICE_DISTANCES, &optional, 1, &value)) {
    printf("%u/%u none\n", self.rank, size->data.uint32);
    return PMIx_Finalize(NULL, 0);
  }
  if (value->type != PMIX_DATA_ARRAY || value->data.darray->type != PMIX_DEVICE_DIST) return 2;
  const pmix_device_distance_t *all = value->data.darray->array;
  for (size_t i = 0; i < value->data.darray->size; i++) {
    const char *type = all[i].type == PMIX_DEVTYPE_OPENFABRICS ? "rdma" : all[i].type == PMIX_DEVTYPE_NETWORK ? "net" : "?";
    printf("%u/%u %s %s %s %u-%u\n", self.rank, size->data.uint32, type, all[i].osname, all[i].uuid, all[i].mindist,
           all[i].maxdist);
  }
  return PMIx_Finalize(NULL, 0);
}
