"""The public Executor."""

from __future__ import annotations

import concurrent.futures
import copy
import dataclasses
import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from subprocess import CompletedProcess
from types import TracebackType
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from convene._jobs import CommandJob, FunctionJob, Job
from convene._options import Changes, JobOptions, Word, count, from_word, to_options, to_word, to_words
from convene._session import Session

if TYPE_CHECKING:
    from typing_extensions import Unpack

P = ParamSpec("P")
T = TypeVar("T")


class _SharedSession:
    """Shuts the session down once no executor refers to it. The session's own thread keeps the session alive."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def __del__(self) -> None:
        self.session.shutdown(wait=False)


class Executor(concurrent.futures.Executor):
    """Runs each function or command as a parallel job, as soon as its pool has the slots for it.

    Args:
        ranks: how many ranks each job has.
        threads: binds each rank to this many cores, and sets OpenMP's variables to match.
        gpus_per_rank: gives each rank this many GPUs; with 0.5, two share one.
        timeout: ends a job this many seconds after its start.
        cwd: where the ranks start. The default is the current directory at each submission.
        env: variables for the ranks, besides those that this process had when the executor was made.
        options: further launch options for each job, such as `["--max-restarts", "2"]`.
        pool: the name of a lasting pool. Without it, the executor starts a pool of its own.
        hosts: the hosts of its own pool, such as `"a:32,b:32"`. The default is the allocation, or else this host.
        pool_options: further options of `convene pool serve`, such as `["--hostfile", "hosts"]`.
        executable: the `convene` command.

    Raises:
        PoolError: the pool did not start, or does not exist.
    """

    def __init__(
        self,
        *,
        ranks: int = 1,
        threads: int | None = None,
        gpus_per_rank: float | None = None,
        timeout: float | None = None,
        cwd: Word | None = None,
        env: Mapping[str, str] | None = None,
        options: Sequence[Word] = (),
        pool: str | None = None,
        hosts: str | None = None,
        pool_options: Sequence[Word] = (),
        executable: Word = "convene",
    ) -> None:
        self._set_options(JobOptions(ranks, threads, gpus_per_rank, timeout, cwd, env, options))
        if pool is not None and hosts is not None:
            raise ValueError('a lasting pool has its hosts already; choose among them with options=["-H", ...]')
        words = [] if pool is None else ["--pool", pool]
        words += [] if hosts is None else ["-H", hosts]
        words = to_words("pool and hosts", words) + to_options("pool_options", pool_options)
        self._first_directory = os.getcwd()
        self._shared = _SharedSession(Session([os.fsdecode(executable), "pool", "serve", *map(from_word, words)]))

    @property
    def slots(self) -> int:
        """How many slots the pool had when this executor was made."""
        return self._shared.session.slots

    @property
    def _max_workers(self) -> int:
        """Dask keeps this many calls under way."""
        return max(1, self.slots // (self._options.ranks * (self._options.threads or 1)))

    def with_options(self, **changes: Unpack[Changes]) -> Executor:
        """An executor on the same pool, whose jobs have these options in place of this one's.

        It takes the first seven arguments of `Executor`. A shutdown of either executor is one of both.
        """
        if unknown := changes.keys() - Changes.__annotations__.keys():
            raise TypeError(f"with_options() takes {', '.join(Changes.__annotations__)}, and not {min(unknown)}")
        other = copy.copy(self)
        other._set_options(dataclasses.replace(self._options, **changes))
        return other

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Calls the function on every rank of a new job. The future has rank 0's value.

        The function and its arguments are pickled at once. If a rank raises an exception, the job ends, and the future
        has that exception, with a `RankError` as its cause. For any other failure it has a `JobError`.
        """
        self._shared.session.check_open()
        try:
            job = FunctionJob(fn, args, kwargs)
        except Exception as error:
            # As in ProcessPoolExecutor, a call that cannot be pickled fails only its own future.
            failed: Future[T] = Future()
            failed.set_exception(error)
            return failed
        return self._submit(job)

    def run(
        self, args: Sequence[Word], *, input: bytes | None = None, capture_output: bool = False, check: bool = True
    ) -> Future[CompletedProcess[bytes]]:
        """Runs a command on every rank of a new job. No shell reads it.

        Args:
            input: rank 0's stdin.
            capture_output: keeps the ranks' output in the result, in place of showing it.
            check: whether a rank's failure raises `JobError`. Any other failure always does.
        """
        command = to_words("args", args)
        if not command:
            raise ValueError("args must name a program")
        stdin = None if input is None else bytes(memoryview(input))
        return self._submit(CommandJob(command, stdin, capture_output, check))

    def map(
        self,
        fn: Callable[..., T],
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        **more: Any,
    ) -> Iterator[T]:
        """As `concurrent.futures.Executor.map`. One job makes `chunksize` calls, one after the other."""
        if count("chunksize", chunksize) == 1:
            return super().map(fn, *iterables, timeout=timeout, **more)
        calls = zip(*iterables, strict=False)
        chunks = iter(lambda: list(itertools.islice(calls, chunksize)), [])
        values = super().map(functools.partial(_call_each, fn), chunks, timeout=timeout, **more)
        return (value for chunk in values for value in chunk)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Takes no more jobs, and ends its own pool after the last. `cancel_futures` spares the jobs that run.

        Ctrl-C during the wait does what `terminate` does.
        """
        self._shared.session.shutdown(wait=wait, cancel_waiting=cancel_futures)

    def terminate(self) -> None:
        """Cancels every job, the running ones too, shuts down, and waits until no rank is left."""
        self._shared.session.terminate()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        # The ranks do not get a terminal's Ctrl-C, and nobody who has pressed it wants to wait for them.
        if isinstance(error, KeyboardInterrupt):
            self.terminate()
        else:
            self.shutdown()

    def _set_options(self, options: JobOptions) -> None:
        self._words = options.words()
        self._cwd = None if options.cwd is None else to_word(options.cwd)
        self._options = options

    def _submit(self, job: Job[T]) -> Future[T]:
        directory = [] if self._cwd is None else [self._cwd]
        if (current := os.getcwd()) != self._first_directory:
            directory.insert(0, to_word(current))
        wdir = ["--wdir", os.path.join(*directory)] if directory else []
        self._shared.session.submit(job, wdir + self._words)
        return job.future


def _call_each(function: Callable[..., T], calls: list[tuple[Any, ...]]) -> list[T]:
    return [function(*args) for args in calls]
