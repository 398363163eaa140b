"""The package's exceptions."""

from concurrent.futures import BrokenExecutor


class PoolError(BrokenExecutor):
    """The pool did not start, or the `convene` process of the executor has ended."""


class JobError(Exception):
    """A job has failed, and not by an exception of its function.

    Attributes:
        status: the exit status that `convene` would have: 124 after a timeout, 125 if the job was refused.
        rank, host: where the job failed, or None if no rank caused the failure.
        stdout, stderr: a command's output if it was captured, and else None.
    """

    def __init__(self, message: str, status: int, rank: int | None = None, host: str | None = None) -> None:
        super().__init__(message, status)
        self.status = status
        self.rank = rank
        self.host = host
        self.stdout: bytes | None = None
        self.stderr: bytes | None = None

    def __str__(self) -> str:
        return str(self.args[0])


class RankError(Exception):
    """Where a function has raised an exception. It is the `__cause__` of that exception.

    If the exception itself cannot be pickled or unpickled, this one is raised in its place.
    """

    def __init__(self, rank: int, host: str, traceback: str) -> None:
        super().__init__(rank, host, traceback)
        self.rank = rank
        self.host = host
        self.traceback = traceback

    def __str__(self) -> str:
        return f"rank {self.rank} on {self.host} raised an exception:\n{self.traceback.rstrip()}"
