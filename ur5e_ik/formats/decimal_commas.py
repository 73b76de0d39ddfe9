"""Finds decimal commas in a list of numbers, where they read as separators: [0,5, 1] is three numbers and not two.

`written` is always the text of such a list, spaced as the user typed it.
"""

import re

ADVICE = "write decimals with a point"

_DECIMAL = re.compile(r"[+-]?\d+,\d+")
_NONZERO_FRACTION = re.compile(r"-?(?<!\d)\d+,0*[1-9]\d*")
# Nobody writes minus zero, or a number with a leading zero, as an item of its own.
_AFTER_MINUS_ZERO = r"(?<![\d.eE])-0,0*[1-9]\d*(?![\d.])"  # -0,2
_BEFORE_LEADING_ZERO = r"(?<![\d.])\d+,0\d+(?![\d.])"  # 1,05
_TELLTALE = re.compile(f"{_AFTER_MINUS_ZERO}|{_BEFORE_LEADING_ZERO}")


def words_of(written: str) -> list[str]:
    """The pieces of a list between its spaces or semicolons, without brackets and trailing commas."""
    words = (word.strip("[](),") for word in re.split(r"[\s;]+", written))
    return [word for word in words if word]


def is_decimal(word: str) -> bool:
    """Whether a word, such as -0,25, could be one number with a decimal comma."""
    return bool(_DECIMAL.fullmatch(word))


def with_points(written: str) -> list[str] | None:
    """The items of a list if each comma without a space after it is a decimal one. None if it cannot be read so."""
    words = words_of(written)
    with_commas = [word for word in words if "," in word]
    if with_commas and all(is_decimal(word) for word in with_commas):
        return [word.replace(",", ".") for word in words]
    return None


def telltale(written: str) -> str | None:
    """A piece, such as -0,2 or 1,05, that gives a decimal comma away however the list is spaced."""
    found = _TELLTALE.search(written)
    return found[0] if found else None


def example(written: str) -> str | None:
    """A piece of a list that could be a number with a decimal comma, if there is one."""
    if with_points(written):
        return next(word for word in words_of(written) if "," in word)
    piece = telltale(written)
    if piece is not None:
        return piece
    if "." in written:  # the writer knows about decimal points
        return None
    found = _NONZERO_FRACTION.search(written)
    return found[0] if found else None


def explanation(piece: str) -> str:
    """What to tell the user about a piece that `telltale` or `example` found."""
    return f"{piece:.40} counts as two numbers; if that is a decimal comma, {ADVICE}"
