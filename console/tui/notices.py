"""Messages in the corner of the screen. Their text is never read as markup."""

from collections.abc import Iterator
from contextlib import contextmanager

from textual.dom import DOMNode
from textual.notifications import SeverityLevel

from deceiver.console.tui.text import printable
from deceiver.core.errors import DeceiverError


def tell(
    node: DOMNode,
    text: str,
    severity: SeverityLevel = "information",
    title: str = "",
    *,
    lasting: bool = False,
) -> None:
    seconds = 15 if lasting or severity == "error" else 4
    node.app.notify(printable(text), title=printable(title), severity=severity, timeout=seconds, markup=False)


@contextmanager
def reporting_errors(node: DOMNode) -> Iterator[None]:
    try:
        yield
    except (DeceiverError, OSError) as error:
        tell(node, str(error), "error")
