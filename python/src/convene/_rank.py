"""The program of a rank that runs a function. It is run as a file, so that it does not import the package.

Stdin holds two pickles: the marker with the caller's `sys.path`, and the call. Rank 0's value, or any rank's exception,
goes to stdout as a pickle in Base64, followed by a line with its kind. Each line starts with the marker, by which
Convene tells it from what the function prints.
"""

import binascii
import contextlib
import io
import os
import pickle
import sys
from typing import Any

# None can be the end of a line of Base64.
RETURNED = b"(returned)"
RAISED = b"(raised)"
RAISED_BY_MPI = b"(raised by MPI)"

# Linux writes up to 4,096 bytes to a pipe in one piece, so no other thread's or process's output gets into a line.
_BYTES_IN_LINE = 3000


def _send(descriptor: int, marker: bytes, kind: bytes, payload: bytes) -> None:
    # The function, or a child of it, may have made the shared pipe non-blocking.
    os.set_blocking(descriptor, True)
    for start in range(0, len(payload), _BYTES_IN_LINE):
        os.write(descriptor, marker + binascii.b2a_base64(payload[start : start + _BYTES_IN_LINE]))
    os.write(descriptor, marker + kind + b"\n")


def _dumps(value: object) -> bytes:
    import cloudpickle

    pickled: bytes = cloudpickle.dumps(value)
    return pickled


class _WithoutInit:
    """Pickles an exception whose `__init__` does not take the exception's own `args`, as pickle assumes."""

    def __init__(self, error: BaseException) -> None:
        self._error = error

    def __reduce__(self) -> tuple[Any, ...]:
        kind = type(self._error)
        # The built-in base keeps some fields outside `vars`, such as the errno and file name of an OSError.
        base: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
        _, args, *state = base.__reduce__(self._error)
        return _make_exception, (kind, base, args), *state


def _make_exception(kind: type[BaseException], base: Any, args: tuple[Any, ...]) -> BaseException:
    error: BaseException = base.__new__(kind, *args)
    base.__init__(error, *args)
    return error


def _pickle_exception(error: BaseException) -> bytes:
    """Empty if the exception cannot be pickled."""
    for form in (error, _WithoutInit(error)):
        with contextlib.suppress(Exception):
            pickled = _dumps(form)
            if form is not error or str(pickle.loads(pickled)) == str(error):
                return pickled
    return b""


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()


def _main() -> None:
    # Unpickling may import mpi4py, and so wait for the other ranks. They get no input while this one does not read.
    source = io.BytesIO(sys.stdin.buffer.read())
    marker, sys.path[:] = pickle.load(source)
    # The function may redirect or close its stdout.
    descriptor = os.dup(1)
    rank = os.environ["CONVENE_RANK"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # What a rank has printed must not be lost when the job is ended.
        sys.stdout.reconfigure(line_buffering=True)
    try:
        function, args, kwargs = pickle.load(source)
        source.close()
        value = function(*args, **kwargs)
        if rank == "0":
            _send(descriptor, marker.encode(), RETURNED, _dumps(value))
    except SystemExit as request:
        # As the future's exception, it would end the caller's program without a word.
        if request.code is None or request.code == 0:
            return
        if not isinstance(request.code, int):
            print(request.code, file=sys.stderr)
        _flush()
        os._exit(request.code if isinstance(request.code, int) else 1)
    except BaseException as error:
        import traceback

        frames = error.__traceback__ and error.__traceback__.tb_next
        text = "".join(traceback.format_exception(type(error), error, frames))
        _flush()
        kind = RAISED_BY_MPI if type(error).__module__ == "mpi4py.MPI" else RAISED
        _send(descriptor, marker.encode(), kind, pickle.dumps((os.uname().nodename, text, _pickle_exception(error))))
        # A normal exit would call MPI_Finalize, and wait there for ranks that wait for this one.
        os._exit(1)


if __name__ == "__main__":
    _main()
