/* Prints what the PMIx server tells this rank of its binding. */
#include <pmix.h>
#include <stdio.h>

int main(void) {
  pmix_proc_t self;
  pmix_info_t optional = {.key = PMIX_OPTIONAL, .value = {.type = PMIX_BOOL, .data.flag = true}};
  pmix_value_t *cpus, *locality, *rank;
  if (PMIx_Init(&self, NULL, 0) || PMIx_Get(&self, PMIX_CPUSET, &optional, 1, &cpus) ||
      PMIx_Get(&self, PMIX_LOCALITY_STRING, &optional, 1, &locality))
    return 1;
  printf("%u %s %s", self.rank, cpus->data.string, locality->data.string);
  if (!PMIx_Get(&self, PMIX_PACKAGE_RANK, &optional, 1, &rank)) printf(" package rank %d", rank->data.uint16);
  printf("\n");
  return PMIx_Finalize(NULL, 0);
}
