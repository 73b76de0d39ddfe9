"""Makes text from files and messages safe to show."""


def printable(text: str) -> str:
    """The text as one line, with each control character spelt out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else _escaped(character) for character in text)


def _escaped(character: str) -> str:
    """Python's escape sequence for a character: its `repr` without the quotes."""
    return repr(character)[1:-1]
