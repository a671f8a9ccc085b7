"""Text from a build, made safe for a terminal."""


def printable(text: str) -> str:
    """With its control characters spelled out, so that it cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(sign if sign.isprintable() else ascii(sign).strip("'") for sign in text)
