"""The ways in which a command fails to give a link."""

from linkscope.errors import LinkScopeError


class NotALinkError(LinkScopeError):
    """The command does something else, such as compiling."""


class RefusedError(LinkScopeError):
    """The tool itself would reject the line."""


class MissingResponseFileError(RefusedError):
    """A refusal only if the command is about to run: a build may yet write the file."""


def not_understood(word: str) -> str:
    """The doubt that a link carries when LinkScope cannot tell what a word does."""
    return f"'{word}' on the link line is not understood"
