"""The process `convene pool serve`, and the messages to and from it.

That process ends its jobs when its stdin closes, which Linux does for us however Python ends. So no other process may
hold our end: a forked child closes its copy.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import IO, Any, TypeAlias

from convene._errors import PoolError

VERSION = 1

Message: TypeAlias = dict[str, Any]

_sockets: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()
# A fork waits for this lock, so that its child has no socket that `_sockets` lacks.
_starting = threading.Lock()


def _close_in_child() -> None:
    _starting.release()
    for inherited in _sockets:
        if inherited.fileno() >= 0:
            os.close(inherited.detach())


os.register_at_fork(before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_close_in_child)


def encode(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


class Connection:
    """Any thread may send, and is never blocked by that. One thread receives, and closes."""

    def __init__(self, command: Sequence[str]) -> None:
        """Starts the process, and waits until the pool's hosts are up."""
        with _starting:
            self._socket, theirs = socket.socketpair()
            self._socket.settimeout(None)
            _sockets.add(self._socket)
            with theirs:
                theirs.settimeout(None)
                try:
                    # In a session of its own, the process does not get the Ctrl-C that is meant for Python.
                    # os.environ lacks the variables by which MPI_Init has tied this process to a job.
                    self._process = subprocess.Popen(
                        command,
                        stdin=theirs.fileno(),
                        stdout=theirs.fileno(),
                        stderr=subprocess.PIPE,
                        env=os.environ,
                        start_new_session=True,
                    )
                except OSError as error:
                    self._socket.close()
                    raise PoolError(
                        f"cannot run {command[0]!r}: {error.strerror}; put Convene's bin on PATH, or give executable="
                    ) from error
        self._lines = self._socket.makefile("rb", 1 << 16)
        self._unsent: SimpleQueue[bytes | None] = SimpleQueue()
        # A function in C, so that Ctrl-C cannot come between a job's being noted as sent and its sending.
        self.send: Callable[[bytes], None] = self._unsent.put
        self._last_remarks: deque[str] = deque(maxlen=20)
        self._threads = [
            threading.Thread(target=self._write, name="convene-requests", daemon=True),
            threading.Thread(target=self._relay, args=[self._process.stderr], name="convene-stderr", daemon=True),
        ]
        for thread in self._threads:
            thread.start()
        try:
            hello = self.receive()
        except BaseException:
            self.close()
            raise
        if hello is None:
            raise PoolError(f"the pool did not start: {self.close()}")
        if hello.get("version") != VERSION:
            self.close()
            raise PoolError(f"{command[0]!r} speaks version {hello.get('version')} of the protocol, and not {VERSION}")
        self.slots: int = hello["slots"]
        self.max_jobs: int = hello["maxJobs"]
        self.max_line: int = hello["maxLineBytes"]
        self.max_input: int = hello["maxInputBytes"]

    def end_requests(self) -> None:
        """Makes the process end, with any jobs that it still has."""
        self._unsent.put(None)

    def receive(self) -> Message | None:
        """The next message, or None if the process has ended."""
        try:
            line = self._lines.readline()
        except ConnectionError:
            return None
        if not line.endswith(b"\n"):
            return None
        try:
            message: Message = json.loads(line.decode())
        except ValueError:
            raise PoolError(f"convene has written something other than JSON: {line[:200]!r}") from None
        return message

    def close(self) -> str:
        """Ends the process, waits for it, and says how it ended."""
        self.end_requests()
        self._socket.shutdown(socket.SHUT_RDWR)
        status = self._process.wait()
        for thread in self._threads:
            thread.join()
        self._lines.close()
        self._socket.close()
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        return "\n".join([f"convene {how}", *self._last_remarks])

    def _write(self) -> None:
        # If the process has ended, the thread that receives reports that.
        with contextlib.suppress(ConnectionError):
            while (line := self._unsent.get()) is not None:
                self._socket.sendall(line, socket.MSG_NOSIGNAL)
            self._socket.shutdown(socket.SHUT_WR)

    def _relay(self, stderr: IO[bytes]) -> None:
        """Passes on what Convene says about the pool. In a notebook, only `sys.stderr` is shown."""
        with stderr:
            for line in stderr:
                text = line.decode(errors="replace").rstrip("\n")
                self._last_remarks.append(text)
                with contextlib.suppress(OSError, ValueError):
                    print(text, file=sys.stderr, flush=True)
