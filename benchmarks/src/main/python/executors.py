"""One run of benchmarks/python: executors.py KIND CALLS SLOTS. It fails unless every call has given the right value."""

import sys


def add(number):
    from mpi4py import MPI

    return MPI.COMM_WORLD.size, MPI.COMM_WORLD.allreduce(number)


def values(executor, calls):
    with executor:
        futures = [executor.submit(add, number) for number in range(calls)]
        return [future.result() for future in futures]


def main(kind, calls, slots):
    if kind == "commands":
        import convene

        with convene.Executor() as executor:
            futures = [executor.run(["true"]) for _ in range(calls)]
            assert all(future.result().returncode == 0 for future in futures)
    elif kind == "Convene":
        import convene

        assert values(convene.Executor(ranks=2), calls) == [(2, 2 * number) for number in range(calls)]
    elif kind == "chunks":
        import convene

        with convene.Executor(ranks=2) as executor:
            results = list(executor.map(add, range(calls), chunksize=-(-calls // (slots // 2))))
        assert results == [(2, 2 * number) for number in range(calls)]
    else:
        from executorlib import SingleNodeExecutor

        limit = {"max_workers": slots // 2, "block_allocation": True} if kind == "block" else {"max_cores": slots}
        executor = SingleNodeExecutor(resource_dict={"cores": 2}, hostname_localhost=True, **limit)
        # executorlib gives the values of all ranks.
        assert values(executor, calls) == [[(2, 2 * number)] * 2 for number in range(calls)]


main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
