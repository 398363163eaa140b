"""The executor under Dask and in a Jupyter kernel, and with very many calls."""

import os
import sys
import unittest
from concurrent.futures import wait

import dask
import dask.bag
from jupyter_client.manager import KernelManager

from support import LIMIT, Case, alive, hang, hanging, until


def size():
    return int(os.environ["CONVENE_SIZE"])


class DaskTest(Case):
    def test_a_graph_runs_as_jobs(self):
        executor = self.executor(4, ranks=2)
        squares = [dask.delayed(lambda n: n * n * size())(n) for n in range(6)]
        self.assertEqual(dask.delayed(sum)(squares).compute(scheduler=executor), 110)
        with dask.config.set(scheduler=executor):
            self.assertEqual(dask.bag.range(8, npartitions=4).map(lambda n: n * size()).sum().compute(), 56)
            self.assertRaises(ZeroDivisionError, dask.delayed(divmod)(1, 0).compute)

    def test_dask_fills_the_slots(self):
        folder = self.folder()

        def meet(number):
            (folder / str(number)).touch()
            return len(hanging(folder, 5))

        calls = [dask.delayed(meet)(number) for number in range(5)]
        self.assertEqual(dask.compute(*calls, scheduler=self.executor(5)), (5,) * 5)


class NotebookTest(Case):
    def setUp(self):
        self.kernel = KernelManager(transport="ipc", ip=str(self.folder() / "kernel"))
        self.kernel.kernel_spec.argv[0] = sys.executable
        self.kernel.start_kernel(env={**os.environ, "PYTHONPATH": os.path.dirname(__file__)})
        self.addCleanup(self.kernel.shutdown_kernel, now=True)
        self.client = self.kernel.client()
        self.client.start_channels()
        self.addCleanup(self.client.stop_channels)
        self.client.wait_for_ready(LIMIT)

    def cell(self, code):
        messages = []
        reply = self.client.execute_interactive(code, timeout=LIMIT, output_hook=messages.append)
        self.assertEqual(reply["content"]["status"], "ok", reply["content"])
        return "".join(message["content"].get("text", "") for message in messages)

    def test_functions_of_cells_run_and_an_interrupt_leaves_the_executor(self):
        folder = self.folder()
        self.cell("import convene, support\nexecutor = convene.Executor()\nscale = 3")
        self.cell("def work(n):\n    print('from the rank')\n    return n * scale")
        self.assertEqual(self.cell("print(executor.submit(work, 2).result())"), "from the rank\n6\n")

        self.cell(f"future = executor.submit(support.hang, '{folder}')")
        [pid] = hanging(folder, 1)
        waiting = self.folder()
        self.client.execute(f"open('{waiting}/1', 'w').close(); future.result()", stop_on_error=False)
        hanging(waiting, 1)
        self.kernel.interrupt_kernel()
        self.assertEqual(self.client.get_shell_msg(timeout=LIMIT)["content"]["ename"], "KeyboardInterrupt")
        self.assertEqual(self.cell("print(future.running(), future.cancel())"), "True True\n")
        until(lambda: not alive(pid))
        self.assertEqual(self.cell("print(executor.submit(abs, -4).result())"), "4\n")


class ManyCallsTest(Case):
    def test_more_jobs_than_a_pool_can_hold(self):
        executor = self.executor(2)
        blocker = executor.with_options(ranks=2).submit(hang, self.folder())
        futures = [executor.submit(abs, -n) if n % 5000 == 0 else executor.run(["true"]) for n in range(100_000)]
        self.assertFalse(any(future.done() for future in futures))
        for number, future in enumerate(futures):
            if number % 100:
                future.cancel()
        blocker.cancel()
        self.assertFalse(wait(futures, 4 * LIMIT).not_done)
        self.assertEqual([future.exception() for future in futures if not future.cancelled()], [None] * 1000)
        self.assertEqual([future.result() for future in futures[::5000]], list(range(0, 100_000, 5000)))


if __name__ == "__main__":
    unittest.main()
