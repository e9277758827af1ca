"""The errors that reach a user as a message, and never as a traceback."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class DeceiverError(Exception):
    """`cause` says what went wrong and `remedy` what to do about it."""

    exit_status = 1

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}\n{remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy


class InputError(DeceiverError):
    """A name, setting or file that the user gave is wrong."""

    exit_status = 2


class JobError(DeceiverError):
    """The input was right, but the job could not be done."""


class Damaged(InputError, JobError):
    """A run's file cannot be used. That is wrong input, of any format, and it fails a job that needs it."""


def damaged(path: Path, why: object) -> Damaged:
    return Damaged(f"{path} is damaged: {why}.", "Restore it from a copy.")


@contextmanager
def blamed(what: str) -> Iterator[None]:
    """Around a user's own code: whatever it raises becomes a message that starts with `what`."""
    try:
        yield
    except DeceiverError:
        raise
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = (
            ""
            if isinstance(error, ImportError)
            else f"It was raised in {place.filename}, line {place.lineno}."
        )
        raise InputError(f"{what}: {type(error).__name__}: {error}", where) from error
