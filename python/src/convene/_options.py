"""The options of a job, and the words of Convene's command line that they stand for."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypedDict

Word: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


# The launch options that an argument of Executor stands for. Given twice, one would override the other in silence.
_ARGUMENT_OF_OPTION = {
    name: argument
    for argument, names in {
        "ranks": "n np c",
        "threads": "threads",
        "gpus_per_rank": "gpus-per-rank gpus-per-task gpus-per-proc",
        "timeout": "timeout",
        "cwd": "wdir wd gwdir",
    }.items()
    for name in names.split()
}


class Changes(TypedDict, total=False):
    """What `Executor.with_options` takes."""

    ranks: int
    threads: int | None
    gpus_per_rank: float | None
    timeout: float | None
    cwd: Word | None
    env: Mapping[str, str] | None
    options: Sequence[Word]


@dataclass(frozen=True)
class JobOptions:
    ranks: int
    threads: int | None
    gpus_per_rank: float | None
    timeout: float | None
    cwd: Word | None
    env: Mapping[str, str] | None
    options: Sequence[Word]

    def words(self) -> list[str]:
        """The words for all but the directory. Raises TypeError or ValueError for a bad value."""
        words = ["-n", str(count("ranks", self.ranks))]
        if self.threads is not None:
            words += ["--threads", str(count("threads", self.threads))]
        if self.gpus_per_rank is not None:
            words += ["--gpus-per-rank", f"{_positive('gpus_per_rank', self.gpus_per_rank):.10g}"]
        if self.timeout is not None:
            words += ["--timeout", f"{math.ceil(_positive('timeout', self.timeout) * 1000)}ms"]
        for name, value in (self.env or {}).items():
            if not isinstance(name, str) or not isinstance(value, str):
                raise TypeError(f"env must map strings to strings, but {name!r} has the type {type(value).__name__}")
            if not name or "=" in name:
                raise ValueError(f"{name!r} cannot name a variable")
            words += ["-x", to_word(f"{name}={value}")]
        return words + to_options("options", self.options)


def count(name: str, value: int) -> int:
    """The value, which must be a whole number above 0. NumPy's integers are taken too."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < 1:
        raise ValueError(f"{name} must be 1 or more, not {value}")
    return int(value)


def _positive(name: str, value: float) -> float:
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not 0 < value < math.inf:
        raise ValueError(f"{name} must be above 0 and finite, or None, not {value}")
    return float(value)


def to_word(word: Word) -> str:
    """The word as the protocol has it: its bytes as UTF-8, with a lone surrogate for each stray byte."""
    return os.fsencode(word).decode("utf-8", "surrogateescape")


def from_word(word: str) -> str:
    """The opposite of `to_word`, for a word that goes to the operating system."""
    return os.fsdecode(word.encode("utf-8", "surrogateescape"))


def to_words(name: str, words: Iterable[Word]) -> list[str]:
    if isinstance(words, str | bytes | os.PathLike):
        raise TypeError(f"{name} must be a list of words, since no shell splits {words!r}")
    try:
        return [to_word(word) for word in words]
    except TypeError as error:
        raise TypeError(f"{name} must be a list of strings, bytes or paths: {error}") from None


def to_options(name: str, words: Iterable[Word]) -> list[str]:
    """As `to_words`, for launch options. It refuses those that have an argument of their own."""
    options = to_words(name, words)
    for word in options:
        flag = word.partition("=")[0]
        if flag.startswith("-") and (argument := _ARGUMENT_OF_OPTION.get(flag.lstrip("-"))):
            raise ValueError(f"{name} cannot hold {flag}; use the argument {argument}")
    return options
