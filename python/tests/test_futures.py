"""Cancelling, callbacks, shutdown, and the end of the pool or of Python."""

import asyncio
import contextlib
import io
import json
import os
import signal
import subprocess
import sys
import unittest
from concurrent.futures import CancelledError, Future, as_completed, wait
from pathlib import Path
from unittest import mock

import convene
from support import LIMIT, Case, SharedPoolCase, alive, hang, hanging, until


def command(*words):
    return subprocess.run(["convene", *words], check=True, capture_output=True, timeout=LIMIT).stdout


def server_of(executor):
    return int(executor.run(["sh", "-c", "echo $PPID"], capture_output=True).result(LIMIT).stdout)


def gate(path):
    """A command that runs until this file exists."""
    return ["sh", "-c", 'until [ -e "$0" ]; do sleep 0.02; done', path]


class CancelTest(SharedPoolCase):
    def test_a_running_call_is_ended_and_waiting_ones_never_start(self):
        folder, traces = self.folder(), self.folder()
        running = self.pool.with_options(ranks=3).submit(hang, folder)
        # Some of these wait in the pool, and the rest in Python.
        waiting = [self.pool.run(["touch", traces / str(n)]) for n in range(60)]
        ranks = hanging(folder, 3)
        until(running.running)
        self.assertFalse(any(future.running() for future in waiting))

        self.assertTrue(all(future.cancel() for future in waiting[1:]))
        self.assertEqual(len(list(as_completed(waiting[1:], LIMIT))), 59)
        self.assertTrue(running.cancel())
        self.assertRaises(CancelledError, running.result)
        self.assertEqual(wait([running], LIMIT).done, {running})
        self.assertFalse(any(map(alive, ranks)))

        waiting[0].result(LIMIT)
        self.assertFalse(waiting[0].cancel())
        self.assertEqual(os.listdir(traces), ["0"])

    def test_a_cancel_that_crosses_the_result(self):
        futures = []
        for n in range(90):
            futures.append(self.pool.run(["true"]))
            if n % 3 == 2:
                futures[-3].result(LIMIT)
                futures[-1].cancel()
        self.assertFalse(wait(futures, LIMIT).not_done)
        self.assertTrue(all(future.cancelled() or future.result().returncode == 0 for future in futures))

    def test_asyncio_cancels_the_job(self):
        folder = self.folder()

        async def main():
            call = asyncio.get_running_loop().run_in_executor(self.pool, hang, folder)
            [pid] = await asyncio.to_thread(hanging, folder, 1)
            call.cancel()
            await asyncio.to_thread(until, lambda: not alive(pid))

        asyncio.run(main())

    def test_a_callback_submits(self):
        last = Future()

        def follow(future):
            text = future.result().stdout.strip() + b"x"
            if len(text) == 5:
                last.set_result(text)
            else:
                self.pool.run(["echo", text], capture_output=True).add_done_callback(follow)

        self.pool.run(["echo"], capture_output=True).add_done_callback(follow)
        self.assertEqual(last.result(LIMIT), b"xxxxx")


class ShutdownTest(Case):
    def test_shutdown_waits_for_all_jobs_and_for_the_pool(self):
        with self.executor(2) as executor:
            server = server_of(executor)
            futures = [executor.run(["true"]) for _ in range(50)]
        self.assertEqual([future.result(0).returncode for future in futures], [0] * 50)
        self.assertFalse(alive(server))
        self.assertRaisesRegex(RuntimeError, "after shutdown", executor.submit, int)
        self.assertRaisesRegex(RuntimeError, "after shutdown", executor.run, ["true"])

    def test_cancel_futures_spares_the_running_job(self):
        executor, go = self.executor(1), self.folder() / "go"
        running = executor.run(gate(go))
        waiting = [executor.run(["true"]) for _ in range(50)]
        until(running.running)
        executor.shutdown(wait=False, cancel_futures=True)
        self.assertFalse(wait(waiting, LIMIT).not_done)
        go.touch()
        executor.shutdown()
        self.assertEqual(running.result(0).returncode, 0)
        self.assertTrue(all(future.cancelled() for future in waiting))

    def test_an_executor_that_is_dropped_finishes_its_jobs_and_ends(self):
        go = self.folder() / "go"
        executor = convene.Executor().with_options(ranks=1)
        server = server_of(executor)
        future = executor.run(gate(go))
        del executor
        go.touch()
        self.assertEqual(future.result(LIMIT).returncode, 0)
        until(lambda: not alive(server))

    def test_a_lasting_pool_gets_few_jobs_at_a_time_and_stays(self):
        command("pool", "start", "lab", "-H", "localhost:1")
        self.addCleanup(command, "pool", "stop", "lab")
        folder = self.folder()

        def jobs():
            status = json.loads(command("pool", "status", "lab", "--json"))
            return status["running"], status["waiting"]

        executor = convene.Executor(pool="lab")
        futures = [executor.submit(hang, folder), *(executor.run(["true"]) for _ in range(2000))]
        [pid] = hanging(folder, 1)
        until(lambda: jobs()[1] >= 33)
        self.assertLess(jobs()[1], 50)
        executor.terminate()
        self.assertTrue(all(future.cancelled() for future in futures))
        self.assertEqual((alive(pid), jobs()), (False, (0, 0)))

    def test_a_pool_that_does_not_start_says_why(self):
        for text, options in [
            ("there is no pool 'absent'", {"pool": "absent"}),
            ("cannot run 'no-such-convene': No such file", {"executable": "no-such-convene"}),
        ]:
            with contextlib.redirect_stderr(io.StringIO()), self.assertRaisesRegex(convene.PoolError, text):
                convene.Executor(**options)

    def test_the_death_of_convene_fails_every_future(self):
        # A killed Convene leaves its run directory.
        with mock.patch.dict(os.environ, TMPDIR=str(self.folder())):
            executor = self.executor(1)
        folder = self.folder()
        server = server_of(executor)
        futures = [executor.submit(hang, folder), *(executor.run(["true"]) for _ in range(50))]
        [pid] = hanging(folder, 1)
        os.kill(server, signal.SIGKILL)
        for future in futures:
            self.assertRaisesRegex(convene.PoolError, "killed by signal 9", future.result, LIMIT)
        self.assertRaises(convene.PoolError, executor.submit, int)
        until(lambda: not alive(pid))


class EndOfPythonTest(Case):
    """Each test starts another Python, in a process group of its own as under a shell."""

    def python(self, script, folder):
        start = "import convene, os, sys, time\nfrom support import hang, hanging\nfolder = sys.argv[1]\n"
        process = subprocess.Popen(
            [sys.executable, "-W", "ignore:This process", "-c", start + script, folder],
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parent)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def test_sigkill_ends_the_jobs_though_a_forked_child_lives(self):
        folder = self.folder()
        script = """
executor = convene.Executor(ranks=2, hosts="localhost:2")
server = executor.submit(os.getppid).result()
executor.submit(hang, folder)
if os.fork() == 0:
    try:
        executor.submit(int)
    except RuntimeError as error:
        print(server, error, flush=True)
    sys.stdin.read()
    sys.exit(print("the child lived"))
time.sleep(1000)
"""
        python = self.python(script, folder)
        server, message = python.stdout.readline().split(" ", 1)
        self.assertEqual(message, "a forked child cannot use its parent's executor\n")
        processes = [int(server), *hanging(folder, 2)]
        python.kill()
        until(lambda: not any(map(alive, processes)))
        self.assertEqual(python.communicate(timeout=LIMIT)[0], "the child lived\n")

    def test_ctrl_c_ends_the_jobs_with_python(self):
        for script in [
            "with convene.Executor() as executor:\n  executor.submit(hang, folder).result()",
            "executor = convene.Executor()\nexecutor.submit(hang, folder).result()",
            "with convene.Executor() as executor:\n  executor.submit(hang, folder)",
        ]:
            with self.subTest(script):
                folder = self.folder()
                python = self.python(script, folder)
                [pid] = hanging(folder, 1)
                os.killpg(python.pid, signal.SIGINT)
                self.assertEqual(python.wait(LIMIT), -signal.SIGINT)
                self.assertFalse(alive(pid))

    def test_a_ctrl_c_that_is_caught_leaves_the_jobs_and_the_exit_waits_for_them(self):
        folder = self.folder()
        script = """
executor = convene.Executor(hosts="localhost:1")
future = executor.submit(hang, folder)
try:
    print("waiting", flush=True)
    future.result()
except KeyboardInterrupt:
    print(future.done(), future.cancel(), flush=True)
    executor.run(["echo", "after the first job"])
"""
        python = self.python(script, folder)
        self.assertEqual(python.stdout.readline(), "waiting\n")
        hanging(folder, 1)
        os.killpg(python.pid, signal.SIGINT)
        self.assertEqual(list(python.stdout), ["False True\n", "after the first job\n"])
        self.assertEqual(python.wait(LIMIT), 0)


if __name__ == "__main__":
    unittest.main()
