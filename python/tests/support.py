"""What the tests share. They run against the installed package; PythonTest in `interop` installs it and runs them."""

import os
import tempfile
import time
import unittest
from pathlib import Path

import convene

# Only a hang should reach this limit, even on a loaded machine.
LIMIT = 60


def until(condition):
    deadline = time.monotonic() + LIMIT
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("waited in vain")
        time.sleep(0.01)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def rank():
    return int(os.environ["CONVENE_RANK"])


def hang(folder):
    """Leaves a file that is named after its process, and never returns."""
    Path(folder, str(os.getpid())).touch()
    while True:
        time.sleep(1)


def hanging(folder, count):
    """The processes that `hang` in this folder, once there are so many."""
    until(lambda: len(os.listdir(folder)) == count)
    return [int(name) for name in os.listdir(folder)]


class Case(unittest.TestCase):
    def folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name).resolve()

    def executor(self, slots, **options):
        executor = convene.Executor(hosts=f"localhost:{slots}", **options)
        self.addCleanup(executor.terminate)
        return executor


class SharedPoolCase(Case):
    """Its tests share `pool`, which has three slots."""

    @classmethod
    def setUpClass(cls):
        cls.pool = convene.Executor(hosts="localhost:3")
        cls.addClassCleanup(cls.pool.terminate)
