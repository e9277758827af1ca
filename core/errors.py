"""The two kinds of error that reach a user as a message and never as a traceback."""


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
