"""Functions and commands: their values, output, failures and options."""

import asyncio
import contextlib
import dataclasses
import hashlib
import importlib
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
import tracemalloc
import unittest
from pathlib import Path
from unittest import mock

import convene
from support import LIMIT, SharedPoolCase, hang, rank


@dataclasses.dataclass
class Point:
    x: int


class MeshError(Exception):
    """Pickle cannot make it again, since its `args` do not fit its `__init__`."""

    def __init__(self, name, cells):
        super().__init__(f"{name} has {cells} cells")
        self.cells = cells


def throw(error):
    raise error


class FunctionsTest(SharedPoolCase):
    def test_the_package_is_the_installed_one(self):
        self.assertTrue(Path(convene.__file__).is_relative_to(sys.prefix))
        self.assertTrue(Path(convene.__file__).with_name("py.typed").exists())

    def test_a_closure_runs_on_every_rank_and_gives_the_value_of_rank_0(self):
        folder = self.folder()

        def work(point, *, fn):
            (folder / str(rank())).write_text(os.environ["CONVENE_SIZE"])
            return Point(point.x + fn + rank()) if rank() == 0 else threading.Lock()

        self.assertEqual(self.pool.with_options(ranks=3).submit(work, Point(1), fn=2).result(LIMIT), Point(3))
        self.assertEqual({file.name: file.read_text() for file in folder.iterdir()}, {"0": "3", "1": "3", "2": "3"})

    def test_a_module_of_the_current_directory_is_found_from_another(self):
        folder = self.folder()
        (folder / "nearby.py").write_text("def answer(): return 42")
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder)
        with mock.patch.object(sys, "path", ["", *sys.path]):
            future = self.pool.with_options(cwd="/").submit(importlib.import_module("nearby").answer)
        self.assertEqual(future.result(LIMIT), 42)

    def test_the_path_hook_of_an_editable_install_keeps_its_name(self):
        hook = "__editable__.solver-1.0.finder.__path_hook__"
        with mock.patch.object(sys, "path", [*sys.path, hook]):
            future = self.pool.submit(lambda: sys.path[-1])
        self.assertEqual(future.result(LIMIT), hook)

    def test_large_values_travel_while_a_thread_prints(self):
        data = os.urandom(6 << 20)
        digest = hashlib.sha256(data).digest()

        def work(given):
            assert hashlib.sha256(given).digest() == digest
            if rank() == 0:
                threading.Thread(target=lambda: [os.write(1, b"x") for _ in range(20000)]).start()
            return given[::-1]

        with contextlib.redirect_stdout(io.StringIO()) as out:
            self.assertEqual(self.pool.with_options(ranks=2).submit(work, data).result(LIMIT), data[::-1])
        self.assertEqual(out.getvalue(), "x" * 20000)

    def test_a_value_travels_after_stdout_was_made_non_blocking(self):
        future = self.pool.submit(lambda: os.set_blocking(1, False) or bytes(8 << 20))
        self.assertEqual(len(future.result(LIMIT)), 8 << 20)

    def test_output_goes_to_the_streams_of_python(self):
        def work():
            print("warning", file=sys.stderr)
            os.write(1, b"caf\xe9\nno newline")
            os.close(1)
            return 5

        out = io.TextIOWrapper(io.BytesIO())
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(io.StringIO()) as err:
            self.assertEqual(self.pool.submit(work).result(LIMIT), 5)
        self.assertEqual((out.buffer.getvalue(), err.getvalue()), (b"caf\xe9\nno newline", "warning\n"))

    def test_options_for_output_leave_the_value_alone(self):
        folder = self.folder()
        options = ["--tag-output", "--show-ranks", "1", "--output-filename", folder, "--pty"]
        with contextlib.redirect_stdout(io.StringIO()) as out:
            future = self.pool.with_options(ranks=2, options=options).submit(lambda: print("hi") or b"v" * 20000)
            self.assertEqual(future.result(LIMIT), b"v" * 20000)
        self.assertEqual(out.getvalue(), "[1] hi\n")
        self.assertEqual((folder / "1/rank.0/stdout").read_text(), "[0] hi\n")

    def test_a_stdout_that_fails_ends_only_the_job_that_writes(self):
        closed = io.StringIO()
        closed.close()
        folder = self.folder()
        with contextlib.redirect_stdout(closed), self.assertRaisesRegex(ValueError, "closed file"):
            self.pool.submit(lambda: print("lost") or hang(folder)).result(LIMIT)
        self.assertEqual(self.pool.run(["true"]).result(LIMIT).returncode, 0)

    def test_an_exception_has_its_type_rank_and_traceback(self):
        folder = self.folder()

        def solve():
            return throw(MeshError("wing", 0)) if rank() == 1 else hang(folder)

        error = self.pool.with_options(ranks=2).submit(solve).exception(LIMIT)
        self.assertEqual((type(error), str(error), error.cells), (MeshError, "wing has 0 cells", 0))
        origin = pickle.loads(pickle.dumps(error.__cause__))
        self.assertEqual((type(origin), origin.rank, origin.host), (convene.RankError, 1, os.uname().nodename))
        self.assertRegex(origin.traceback, r"(?s)in solve\n.*in throw\n    raise error\n.*MeshError: wing has 0 cells")
        self.assertNotIn("_rank.py", origin.traceback)

    def test_an_os_error_with_its_own_init_keeps_its_fields(self):
        class NoMesh(FileNotFoundError):
            def __init__(self, path):
                super().__init__(2, "no mesh", path)

        error = self.pool.submit(lambda: throw(NoMesh("wing"))).exception(LIMIT)
        self.assertEqual((type(error), error.errno, error.filename), (NoMesh, 2, "wing"))

    def test_what_cannot_be_pickled_fails_its_own_future(self):
        argument = self.pool.submit(id, threading.Lock())
        value = self.pool.submit(lambda: threading.Lock())
        exception = self.pool.submit(lambda: throw(KeyError(threading.Lock())))
        self.assertRegex(repr(argument.exception(LIMIT)), "TypeError.*cannot pickle")
        self.assertRegex(repr(value.exception(LIMIT)), "TypeError.*cannot pickle")
        self.assertIsInstance(exception.exception(LIMIT), convene.RankError)
        self.assertIn("KeyError: <unlocked", exception.exception().traceback)

    def test_a_rank_that_does_not_return(self):
        exited = self.pool.submit(sys.exit, 3)
        vanished = self.pool.submit(os._exit, 0)
        killed = self.pool.submit(signal.raise_signal, signal.SIGKILL)
        self.assertEqual((type(exited.exception(LIMIT)), exited.exception().status), (convene.JobError, 3))
        self.assertEqual(str(vanished.exception(LIMIT)), "rank 0 ended before its function returned")
        error = pickle.loads(pickle.dumps(killed.exception(LIMIT)))
        self.assertEqual((type(error), error.status, error.rank), (convene.JobError, 137, 0))

    def test_sys_exit_ends_only_its_rank_and_never_the_caller(self):
        self.assertEqual(self.pool.with_options(ranks=2).submit(lambda: sys.exit() if rank() else 5).result(LIMIT), 5)
        with contextlib.redirect_stderr(io.StringIO()), self.assertRaisesRegex(convene.JobError, "(?s)code 1.*no mesh"):
            self.pool.submit(sys.exit, "no mesh").result(LIMIT)

    def test_a_restart_gets_the_call_again(self):
        def work(data):
            return len(data) if os.environ["CONVENE_RESTART"] == "1" else throw(OSError("first attempt"))

        with contextlib.redirect_stderr(io.StringIO()) as err:
            future = self.pool.with_options(options=["--max-restarts", "1"]).submit(work, bytes(600_000))
            self.assertEqual(future.result(LIMIT), 600_000)
        self.assertIn("exited with code 1", err.getvalue())

    def test_map_keeps_the_order_and_makes_a_job_of_each_chunk(self):
        self.assertEqual(list(self.pool.map(pow, [2, 3], [5, 2], timeout=LIMIT)), [32, 9])
        pairs = list(self.pool.map(lambda n: (n, os.environ["CONVENE_JOB"]), range(7), chunksize=4, timeout=LIMIT))
        self.assertEqual([n for n, _ in pairs], list(range(7)))
        self.assertEqual([job == pairs[0][1] for _, job in pairs], [True] * 4 + [False] * 3)

    def test_asyncio(self):
        async def main():
            call = asyncio.get_running_loop().run_in_executor(self.pool, divmod, 7, 2)
            return await asyncio.gather(call, asyncio.wrap_future(self.pool.run(["echo"], capture_output=True)))

        value, command = asyncio.run(main())
        self.assertEqual((value, command.stdout), ((3, 1), b"\n"))


class CommandsTest(SharedPoolCase):
    def output(self, executor, *args, **more):
        return executor.run(args, capture_output=True, **more).result(LIMIT).stdout

    def test_words_stay_as_they_are(self):
        words = [":", "--", "-n", "a b", "", "$HOME", "#", "\n", "é", b"\xff", Path("p")]
        wanted = b"".join(os.fsencode(word) + b"|" for word in words)
        self.assertEqual(self.output(self.pool, "printf", "%s|", *words), wanted)

    def test_input_goes_to_rank_0(self):
        data = os.urandom(700_000)
        self.assertEqual(self.output(self.pool.with_options(ranks=2), "cat", input=data), data)
        self.assertEqual(self.output(self.pool, "head", "-c", "2", input=data), data[:2])
        self.assertEqual(self.output(self.pool, "cat"), b"")

    def test_a_failure_raises_unless_it_is_not_checked(self):
        command = ["sh", "-c", "echo out; echo no mesh >&2; exit 3"]
        error = self.pool.run(command, capture_output=True).exception(LIMIT)
        self.assertEqual((error.status, error.rank, error.stdout), (3, 0, b"out\n"))
        self.assertRegex(str(error), r"(?s)^rank 0 on \S+ exited with code 3\n.*  \| no mesh$")
        done = self.pool.run(command, capture_output=True, check=False).result(LIMIT)
        self.assertEqual(vars(done), vars(subprocess.CompletedProcess(command, 3, b"out\n", b"no mesh\n")))

    def test_a_failed_future_does_not_hold_its_input(self):
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        future = self.pool.run(["false"], input=bytes(32 << 20))
        self.assertEqual(future.exception(LIMIT).status, 1)
        self.assertLess(tracemalloc.get_traced_memory()[0], 16 << 20)

    def test_a_job_that_cannot_run_always_raises(self):
        for options, command, status, text in [
            ({}, ["no-such-program"], 127, "no-such-program"),
            ({}, ["echo", "a\0b"], 125, "NUL"),
            ({"ranks": 4}, ["true"], 125, "slots"),
            ({"options": ["--no-such"]}, ["true"], 125, "--no-such"),
            ({"options": ["stray"]}, ["true"], 125, "stray"),
            ({"timeout": 0.05, "options": ["-q"]}, ["sleep", "100"], 124, "ran out of time after 0.05 s"),
        ]:
            with self.subTest(text):
                error = self.pool.with_options(**options).run(command, check=False).exception(LIMIT)
                self.assertEqual((type(error), error.status), (convene.JobError, status))
                self.assertIn(text, str(error))

    def test_options_apply_to_their_executor_alone(self):
        script = ["sh", "-c", 'echo "$CONVENE_SIZE,$OMP_NUM_THREADS,$A"']
        changed = self.pool.with_options(threads=1, env={"A": "b=c *"})
        self.assertEqual(self.output(changed, *script), b"1,1,b=c *\n")
        self.assertEqual(self.output(changed.with_options(ranks=2, threads=None), *script), b"2,,b=c *\n" * 2)
        self.assertEqual(self.output(self.pool, *script), b"1,,\n")
        self.assertEqual([self.pool.with_options(ranks=n)._max_workers for n in (1, 2, 4)], [3, 1, 1])

    def test_each_rank_gets_a_gpu(self):
        with mock.patch.dict(os.environ, CUDA_VISIBLE_DEVICES="4,7"):
            executor = self.executor(2, ranks=2, gpus_per_rank=1, options=["--bind-to", "none"])
        self.assertEqual(sorted(self.output(executor, "printenv", "CUDA_VISIBLE_DEVICES").split()), [b"4", b"7"])

    def test_the_directory_is_that_of_the_submission(self):
        folder = self.folder()
        (folder / "sub").mkdir()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder)
        self.assertEqual(self.output(self.pool, "pwd"), f"{folder}\n".encode())
        self.assertEqual(self.output(self.pool.with_options(cwd="sub"), "pwd"), f"{folder}/sub\n".encode())

    def test_bad_arguments_are_refused_at_once(self):
        for kind, text, call in [
            (TypeError, "no shell splits", lambda: self.pool.run("echo a")),
            (TypeError, "not int", lambda: self.pool.run(["echo", 1])),
            (TypeError, "bytes-like", lambda: self.pool.run(["cat"], input="text")),
            (ValueError, "name a program", lambda: self.pool.run([])),
            (ValueError, "limit of 4 MiB", lambda: self.pool.run(["echo", "a" * (4 << 20)])),
            (ValueError, "ranks must be 1 or more", lambda: self.pool.with_options(ranks=0)),
            (TypeError, "ranks must be a whole number", lambda: self.pool.with_options(ranks=1.5)),
            (ValueError, "timeout must be above 0", lambda: self.pool.with_options(timeout=0)),
            (TypeError, "'A' has the type int", lambda: self.pool.with_options(env={"A": 1})),
            (TypeError, "and not hosts", lambda: self.pool.with_options(hosts="a")),
            (ValueError, "-np; use the argument ranks", lambda: self.pool.with_options(options=["-np", "2"])),
            (ValueError, "--wdir; use the argument cwd", lambda: self.pool.with_options(options=["--wdir=/"])),
            (ValueError, "pool_options cannot hold -n", lambda: convene.Executor(pool_options=["-n", "2"])),
            (ValueError, "has its hosts already", lambda: convene.Executor(pool="p", hosts="localhost")),
        ]:
            with self.subTest(text), self.assertRaisesRegex(kind, text):
                call()


if __name__ == "__main__":
    unittest.main()
