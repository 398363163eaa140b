"""Functions on mpi4py. TEST_POOL gives two hosts of two slots, and TEST_MPI the MPI that must be in use."""

import os
import socket
import unittest

import convene
from support import LIMIT

HOSTS = os.environ.get("TEST_POOL")


def world(data):
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    return MPI.get_vendor()[0], comm.gather((socket.gethostname(), len(data))), comm.allreduce(comm.rank)


class MpiTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.pool = convene.Executor(ranks=3, hosts=HOSTS or "localhost:3")
        cls.addClassCleanup(cls.pool.terminate)
        cls.hosts = ["host1", "host1", "host2"] if HOSTS else [socket.gethostname()] * 3

    def test_the_ranks_form_one_world(self):
        wanted = os.environ["TEST_MPI"], [(host, 1 << 20) for host in self.hosts], 3
        self.assertEqual(self.pool.submit(world, bytes(1 << 20)).result(LIMIT), wanted)

    def test_an_exception_ends_the_ranks_that_wait_in_a_collective(self):
        def solve():
            from mpi4py import MPI

            MPI.COMM_WORLD.Barrier()
            return MPI.COMM_WORLD.allreduce(1 / (2 - MPI.COMM_WORLD.rank))

        error = self.pool.submit(solve).exception(LIMIT)
        self.assertIsInstance(error, ZeroDivisionError)
        self.assertEqual((error.__cause__.rank, error.__cause__.host), (2, self.hosts[2]))
        self.assertIn("in solve\n", error.__cause__.traceback)

    def test_an_exception_is_kept_when_another_rank_fails_first_for_the_loss_of_its_peer(self):
        def solve(abort):
            from mpi4py import MPI

            comm = MPI.COMM_WORLD
            if comm.rank == 2:
                # Convene never hears of this exit, and rank 0 does at once.
                os._exit = lambda status: (comm.send(None, 0), comm.recv())
                raise KeyError("the cause")
            comm.recv()
            if abort:
                comm.Abort(14)
            raise MPI.Exception(MPI.ERR_OTHER)

        for abort in (True, False):
            with self.subTest(abort=abort):
                error = self.pool.submit(solve, abort).exception(LIMIT)
                self.assertEqual(repr(error), "KeyError('the cause')")
                self.assertEqual((error.__cause__.rank, error.__cause__.host), (2, self.hosts[2]))

    def test_the_caller_may_have_initialized_mpi_itself(self):
        from mpi4py import MPI

        with convene.Executor(ranks=2, hosts="localhost:2") as executor:
            self.assertEqual(executor.submit(lambda: MPI.COMM_WORLD.allreduce(1)).result(LIMIT), 2)

    @unittest.skipUnless(HOSTS, "it needs a second host")
    def test_a_large_value_comes_from_a_host_that_cannot_see_this_file(self):
        data = os.urandom(30 << 20)
        remote = self.pool.with_options(ranks=1, options=["-H", "host2"])
        future = remote.submit(lambda given, file: (socket.gethostname(), os.path.exists(file), given), data, __file__)
        self.assertEqual(future.result(LIMIT), ("host2", False, data))


if __name__ == "__main__":
    unittest.main()
