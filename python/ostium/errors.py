"""One exception for each ost_status."""

import os

from ._library import ErrorRecord


class OstiumError(Exception):
    """Its message names the file, the value and the remedy."""


class OptionError(OstiumError, ValueError):
    """An unknown option, or a value outside its range."""


class InputError(OstiumError, ValueError):
    """An input that is corrupt, too large, or not what it should be."""


class FileError(OstiumError, OSError):
    """The system refused a read or a write."""


class NotSolvedError(OstiumError, RuntimeError):
    """A solver stopped without an answer that can be trusted."""


class UnavailableError(OstiumError, RuntimeError):
    """This build or machine lacks what was asked for."""


class OstiumWarning(UserWarning):
    """Casts doubt on a number."""


_BY_STATUS: dict[int, type[Exception]] = {
    1: OptionError,
    2: InputError,
    3: FileError,
    4: NotSolvedError,
    5: MemoryError,
    6: UnavailableError,
}


def check(status: int, error: ErrorRecord) -> None:
    if status:
        raise _BY_STATUS.get(status, OstiumError)(os.fsdecode(error.message))
