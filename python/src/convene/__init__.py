"""Runs functions and commands as parallel jobs in a pool of Convene."""

from convene._errors import JobError, PoolError, RankError
from convene._executor import Executor

__all__ = ["Executor", "JobError", "PoolError", "RankError"]

# Tracebacks and pickles then have the public names.
for _exported in (Executor, JobError, PoolError, RankError):
    _exported.__module__ = __name__
