"""The pattern of pattern.c, through mpi4py, which loads its MPI long after the process has started."""

import socket
import sys
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
right, left, odd = (rank + 1) % size, (rank - 1) % size, rank % 2
ints, more = array("i", [0] * 200), array("i", [0] * 200)
doubles, others = array("d", [0] * 25), array("d", [0] * 25)

for i in range(10):
    if not odd:
        world.Send(ints[:100], right, i)
    world.Recv(more, left, MPI.ANY_TAG)
    if odd:
        world.Send(ints[:100], right, i)
for _ in range(5):
    MPI.Request.Waitall([world.Irecv(others, right, 50), world.Isend([doubles, 20, MPI.DOUBLE], left, 50)])
for _ in range(3):
    world.Allreduce(MPI.IN_PLACE, doubles[:4])
world.Bcast(bytearray(1000), 1)

twin = world.Dup()
twin.name = '</script><b>"twin" & a name that is longer than one record'
twin.Barrier()
twin.Free()

half = world.Split(odd, -rank)
half.name = "odd" if odd else "even"
half.Sendrecv(ints[:2], rank // 2, 0, more[:2], rank // 2, 0)

bridge = half.Create_intercomm(0, world, 3 - odd, 99)
bridge.name = "bridge"
if odd:
    bridge.Recv(more, rank // 2, 7)
else:
    bridge.Send(ints[:3], rank // 2, 7)
merged = bridge.Merge(odd)
merged.name = "merged"
merged.Barrier()
for comm in merged, bridge, half:
    comm.Free()

again = world.Dup()
again.name = "again"
again.Barrier()
again.Free()

sys.stdout.write(f"rank {rank} of {size} on {socket.gethostname()}: sum {size * (size + 1) // 2}\n")
