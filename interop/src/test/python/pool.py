"""Has two spawned workers square numbers, and prints the sum and where the workers ran."""

import socket

from mpi4py import MPI
from mpi4py.futures import MPIPoolExecutor


def square(number):
    return number * number, f"a world of {MPI.COMM_WORLD.size} on {socket.gethostname()}"


if __name__ == "__main__":
    with MPIPoolExecutor(max_workers=2) as pool:
        squares, places = zip(*pool.map(square, range(100)), strict=True)
    assert list(squares) == [number * number for number in range(100)]
    print(sum(squares), "from", *sorted(set(places)))
