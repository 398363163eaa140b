"""The jobs of one pool, from their submission to their futures' completion.

A job first waits here. Only enough jobs to keep the slots busy are sent to the pool. One thread receives all messages,
and completes the futures, so their callbacks run on it.

Whoever takes a job out of `_waiting` or `_sent` for good calls `set_running_or_notify_cancel` on its future, once. The
lock is never held while a future's callbacks run. It is reentrant, since the garbage collector may call `shutdown`.
"""

import atexit
import functools
import itertools
import os
import sys
import threading
from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from convene._connection import Connection, Message, encode
from convene._errors import PoolError
from convene._jobs import Job

# Jobs are sent this many at a time, since each wake-up of a thread costs as much as the sending.
_REFILL = 16

_open: set["Session"] = set()


class Session:
    def __init__(self, command: Sequence[str]) -> None:
        self._connection = Connection(command)
        self.slots = self._connection.slots
        # The pool looks 32 jobs ahead for small ones that fill a gap.
        self._window = min(2 * self.slots + 32 + _REFILL, self._connection.max_jobs)
        self._pid = os.getpid()
        self._ids = itertools.count(1)
        self._lock = threading.RLock()
        self._waiting: OrderedDict[int, tuple[Job[Any], bytes]] = OrderedDict()
        self._sent: dict[int, Job[Any]] = {}
        self._closing = False
        self._broken: str | None = None
        self._ended = threading.Event()
        self._receiver = threading.Thread(target=self._receive, name="convene-results", daemon=True)
        _open.add(self)
        self._receiver.start()

    def check_open(self) -> None:
        if os.getpid() != self._pid:
            raise RuntimeError("a forked child cannot use its parent's executor")
        if self._broken is not None:
            raise PoolError(self._broken)
        if self._closing:
            raise RuntimeError("cannot schedule new futures after shutdown")

    def submit(self, job: Job[Any], words: list[str]) -> None:
        number = next(self._ids)
        line = encode({"type": "submit", "id": number, "words": words, **job.request})
        if len(line) > self._connection.max_line:
            raise ValueError(f"the job's words are longer than the limit of {self._connection.max_line >> 20} MiB")
        job.future.add_done_callback(functools.partial(self._withdraw, number))
        # A forked child must not wait for the lock, which a thread of its parent may have held.
        self.check_open()
        with self._lock:
            self.check_open()
            self._waiting[number] = job, line
            self._advance()

    def shutdown(self, *, wait: bool, cancel_waiting: bool = False, cancel_running: bool = False) -> None:
        if os.getpid() != self._pid:
            return
        with self._lock:
            self._closing = True
            jobs = self._jobs() if cancel_waiting else []
        # The last goes first, so that no waiting job starts in the slots of an earlier one.
        for job in reversed(jobs):
            if cancel_running or not job.future.running():
                job.future.cancel()
        # This sends no job, since the garbage collector may have called it from within `_advance`.
        with self._lock:
            self._end_if_idle()
        # A callback would wait for its own thread.
        if wait and threading.current_thread() is not self._receiver:
            try:
                self._ended.wait()
            except KeyboardInterrupt:
                if not cancel_running:
                    self.terminate()
                raise

    def terminate(self) -> None:
        self.shutdown(wait=True, cancel_waiting=True, cancel_running=True)

    def _jobs(self) -> list[Job[Any]]:
        return [*self._sent.values(), *(job for job, _ in self._waiting.values())]

    def _advance(self) -> None:
        """Sends the jobs that fit the window, or lets the pool end. The caller holds the lock."""
        refill = len(self._sent) <= self._window - _REFILL
        while refill and self._waiting and len(self._sent) < self._window:
            number, (job, line) = next(iter(self._waiting.items()))
            self._sent[number] = job
            del self._waiting[number]
            self._connection.send(line)
        self._end_if_idle()

    def _end_if_idle(self) -> None:
        if self._closing and not self._waiting and not self._sent:
            self._connection.end_requests()

    def _withdraw(self, number: int, future: Future[Any]) -> None:
        if not future.cancelled() or os.getpid() != self._pid:
            return
        with self._lock:
            unsent = self._waiting.pop(number, None)
            if number in self._sent:
                self._connection.send(encode({"type": "cancel", "id": number}))
        if unsent is not None:
            future.set_running_or_notify_cancel()

    def _receive(self) -> None:
        cause: BaseException | None = None
        try:
            while (message := self._connection.receive()) is not None:
                self._handle(message)
        except BaseException as error:
            cause = error
        try:
            how = self._connection.close()
            reason = f"lost the pool: {how if cause is None else repr(cause)}"
            with self._lock:
                left = self._jobs()
                self._broken = reason if left or not self._closing else None
                self._sent.clear()
                self._waiting.clear()
            for job in left:
                lost = PoolError(reason)
                lost.__cause__ = cause
                job.fail(lost)
        finally:
            _open.discard(self)
            self._ended.set()

    def _handle(self, message: Message) -> None:
        kind = message["type"]
        if "id" not in message:
            if kind == "error":
                raise PoolError(f"convene has refused a request: {message['message']}")
            return
        number = message["id"]
        job = self._sent[number]
        if kind in ("result", "error"):
            with self._lock:
                del self._sent[number]
                self._advance()
            job.finish(message)
        elif kind == "input-wanted":
            piece = job.input_piece(message["offset"], self._connection.max_input)
            self._connection.send(encode({"type": "input", "id": number, "base64": piece}))
        elif job.local_error is None:
            try:
                job.handle(message)
            except Exception as error:
                # Python's own stdout may be closed or full. The job must not go on without its output.
                job.local_error = error
                self._connection.send(encode({"type": "cancel", "id": number}))


@atexit.register
def _finish_at_exit() -> None:
    """Python waits for pending futures, as with its own executors, unless Ctrl-C has ended the program."""
    interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    for session in list(_open):
        session.shutdown(wait=True, cancel_waiting=interrupted, cancel_running=interrupted)
