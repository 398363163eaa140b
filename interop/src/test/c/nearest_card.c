/* Offers Open MPI 5 two like cards, on the PCI buses in the arguments, and prints the bus that it chooses. */
#include <dlfcn.h>
#include <mpi.h>
#include <rdma/fabric.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  if (argc != 3) return 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  void *self = dlopen(NULL, RTLD_NOW);
  struct fi_info *(*choose)(struct fi_info *, void *) = dlsym(self, "opal_common_ofi_select_provider");
  void *process = dlsym(self, "opal_process_info");
  if (!choose || !process) return 2;

  struct fi_tx_attr tx = {0};
  struct fi_rx_attr rx = {0};
  struct fi_ep_attr ep = {0};
  struct fi_domain_attr domain = {.name = "card"};
  struct fi_fabric_attr fabric = {.name = "fabric", .prov_name = "provider"};
  struct fi_bus_attr buses[2];
  struct fid_nic nics[2];
  struct fi_info cards[2];
  for (int i = 0; i < 2; i++) {
    buses[i] = (struct fi_bus_attr){.bus_type = FI_BUS_PCI, .attr.pci.bus_id = strtol(argv[1 + i], NULL, 16)};
    nics[i] = (struct fid_nic){.bus_attr = &buses[i]};
    cards[i] = (struct fi_info){.next = i ? NULL : &cards[1], .tx_attr = &tx, .rx_attr = &rx, .ep_attr = &ep,
                                .domain_attr = &domain, .fabric_attr = &fabric, .nic = &nics[i]};
  }
  printf("%d/%d %02x\n", rank, size, choose(cards, process)->nic->bus_attr->attr.pci.bus_id);
  return MPI_Finalize();
}
