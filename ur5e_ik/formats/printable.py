"""Makes text from files and messages safe to show."""


def printable(text: str) -> str:
    """The text as one line, with each control character spelt out, so that it cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
