/* Looks up the name that a PMI-1 job has published, and passes its value on under another. */
#include <slurm/pmi2.h>
#include <unistd.h>

#include "check.h"

int main(void) {
  int spawned, size, rank, app;
  char value[256];
  OK(PMI2_Init(&spawned, &size, &rank, &app));
  OK(PMI2_Nameserv_lookup("by-pmi1", NULL, value, sizeof value));
  OK(PMI2_Nameserv_publish("by-pmi2", NULL, value));
  while (access("relayed", F_OK) != 0) usleep(2000);
  return PMI2_Finalize();
}
