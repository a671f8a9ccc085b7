"""The error that turns a check of a log into an explanation. It stands alone so that catching it loads no reader."""

from linkscope.errors import LinkScopeError


class LogWithoutInputs(LinkScopeError):
    """A log that can be explained, though its link cannot be opened."""

    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(f"{path}: the log names no link whose inputs are at hand")
        self.data = data  # kept because a pipe cannot be read twice
