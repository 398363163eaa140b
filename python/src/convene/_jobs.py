"""What is particular to a job: its request, its input and output, and the value of its future."""

import base64
import os
import pickle
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future
from subprocess import CompletedProcess
from typing import Any, Generic, TypeVar

import cloudpickle

from convene import _rank
from convene._connection import Message
from convene._errors import JobError, RankError
from convene._options import to_word

T = TypeVar("T")

# The status of a job that Convene refuses.
_REFUSED = 125
_RANK_COMMAND = [to_word(sys.executable), to_word(os.path.abspath(_rank.__file__))]


class JobFuture(Future[T]):
    """A future that can be cancelled while it runs. For that, the base class sees it as pending until its end."""

    started = False

    def running(self) -> bool:
        return self.started and not self.done()


class Job(ABC, Generic[T]):
    """A job. Only the thread that receives messages uses it after its submission.

    Attributes:
        request: the fields of its submit, besides the id and the words.
        local_error: why this process could not take its output.
    """

    def __init__(self, request: Message, stdin: bytes) -> None:
        self.future: JobFuture[T] = JobFuture()
        self.request = request
        self.local_error: Exception | None = None
        self._stdin = stdin

    def input_piece(self, offset: int, size: int) -> str:
        return base64.b64encode(self._stdin[offset : offset + size]).decode()

    def handle(self, message: Message) -> None:
        kind = message["type"]
        if kind == "started":
            self.future.started = True
        elif kind == "output":
            _show(message)
        elif kind in ("notice", "restart"):
            print("convene: " + message["message"].replace("\n", "\nconvene: "), file=sys.stderr, flush=True)

    def finish(self, result: Message) -> None:
        # A JobError's traceback refers to this job for as long as the future lives.
        self._stdin = b""
        if not self.future.set_running_or_notify_cancel():
            return
        try:
            if self.local_error is not None:
                raise self.local_error
            value = self._value(result)
        except _Raised as raised:
            self.future.set_exception(raised.error)
        except Exception as error:
            self.future.set_exception(error)
        else:
            self.future.set_result(value)

    def fail(self, error: Exception) -> None:
        if self.future.set_running_or_notify_cancel():
            self.future.set_exception(error)

    @abstractmethod
    def _value(self, result: Message) -> T:
        """The future's result. Raises the future's exception."""


class _Raised(Exception):
    """Carries a rank's exception, which may be any BaseException, and must not get this thread's frames."""

    def __init__(self, error: BaseException) -> None:
        self.error = error


class CommandJob(Job[CompletedProcess[bytes]]):
    def __init__(self, command: list[str], stdin: bytes | None, capture: bool, check: bool) -> None:
        super().__init__({"command": command} if stdin is None else {"command": command, "stdin": 0}, stdin or b"")
        self._check = check
        self._captured = {"stdout": bytearray(), "stderr": bytearray()} if capture else {}

    def handle(self, message: Message) -> None:
        if message["type"] == "output" and self._captured:
            self._captured[message["stream"]] += _bytes(message)
            return
        if message["type"] == "restart":
            for stream in self._captured.values():
                stream.clear()
        super().handle(message)

    def _value(self, result: Message) -> CompletedProcess[bytes]:
        streams = {name: bytes(stream) for name, stream in self._captured.items()}
        # Without `check`, only the ranks' own status is a result. A refusal or a timeout has no rank.
        if result.get("status") != 0 and (self._check or "rank" not in result):
            error = _failure(result)
            error.stdout, error.stderr = streams.get("stdout"), streams.get("stderr")
            raise error
        return CompletedProcess(self.request["command"], result["status"], streams.get("stdout"), streams.get("stderr"))


class FunctionJob(Job[T]):
    """A call. `_rank` describes how it and its outcome travel."""

    def __init__(self, function: Callable[..., T], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        marker = os.urandom(12).hex()
        path = [_path_for_ranks(entry) for entry in sys.path]
        call = pickle.dumps((marker, path)) + cloudpickle.dumps((function, args, kwargs))
        # The name is there for `ps`.
        name = ascii(getattr(function, "__name__", type(function).__name__)).strip("'")
        super().__init__({"command": [*_RANK_COMMAND, name], "stdin": "all", "marker": marker}, call)
        self._data: dict[int, bytearray] = {}

    def handle(self, message: Message) -> None:
        if message["type"] == "data":
            self._data.setdefault(message["rank"], bytearray()).extend(_bytes(message))
            return
        if message["type"] == "restart":
            self._data.clear()
        super().handle(message)

    def _value(self, result: Message) -> T:
        if result.get("status") == 0:
            if not self._sent(0, _rank.RETURNED):
                raise JobError("rank 0 ended before its function returned", _REFUSED, 0)
            value: T = pickle.loads(self._take_pickle(0))
            return value
        rank = self._raising_rank(result)
        if rank is None:
            raise _failure(result)
        host, traceback, pickled = pickle.loads(self._take_pickle(rank))
        origin = RankError(rank, result["host"] if rank == result["rank"] else host, traceback)
        try:
            error: BaseException = pickle.loads(pickled)
            # The class may forbid plain assignments, as a frozen dataclass does.
            object.__setattr__(error, "__cause__", origin)
        except Exception:
            raise _Raised(origin) from None
        raise _Raised(error)

    def _raising_rank(self, result: Message) -> int | None:
        """The rank whose exception has failed the job, if one has."""
        first: int = result.get("rank", -1)
        by_mpi = self._sent(first, _rank.RAISED_BY_MPI)
        # MPI may fail in a rank that has lost its peer before Convene hears of the peer's exit.
        if by_mpi or result.get("aborted"):
            for rank in self._data:
                if self._sent(rank, _rank.RAISED):
                    return rank
        return first if by_mpi or self._sent(first, _rank.RAISED) else None

    def _sent(self, rank: int, kind: bytes) -> bool:
        """Whether the rank has sent a whole pickle of this kind."""
        return self._data.get(rank, b"").endswith(kind + b"\n")

    def _take_pickle(self, rank: int) -> bytes:
        data = self._data.pop(rank)
        del data[data.rfind(b"\n", 0, -1) + 1 :]
        return base64.b64decode(data)


def _path_for_ranks(entry: str) -> str:
    """The ranks may run in another directory. But setuptools' editable installs add a name that is no path."""
    return entry if os.fspath(entry).endswith(".__path_hook__") else os.path.abspath(entry)


def _failure(result: Message) -> JobError:
    lines = [result["message"]]
    if result.get("lastLines"):
        lines += ["its last lines on stderr:", *(f"  | {line}" for line in result["lastLines"])]
    return JobError("\n".join(lines), result.get("status", _REFUSED), result.get("rank"), result.get("host"))


def _bytes(message: Message) -> bytes:
    text: str | None = message.get("text")
    return base64.b64decode(message["base64"]) if text is None else text.encode()


def _show(output: Message) -> None:
    """Writes a rank's output to Python's own stream, which in a notebook takes only text."""
    stream = sys.stdout if output["stream"] == "stdout" else sys.stderr
    if stream is None:
        return
    if hasattr(stream, "buffer"):
        stream.flush()
        stream.buffer.write(_bytes(output))
    else:
        stream.write(_bytes(output).decode(errors="replace"))
    stream.flush()
