"""Decimal commas in a list of numbers, where they read as separators: [0,5, 1] is three numbers and not two."""

import re

ADVICE = "write decimals with a point"

_DECIMAL = re.compile(r"[+-]?\d+,\d+")
# Nobody writes minus zero or a leading zero as an item of its own.
_TELLTALE = re.compile(r"(?<![\d.eE])-0,0*[1-9]\d*(?![\d.])|(?<![\d.])\d+,0\d+(?![\d.])")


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
    fraction = re.search(r"-?\d+,0*[1-9]\d*", written) if "." not in written else None
    return telltale(written) or (fraction[0] if fraction else None)


def explanation(piece: str) -> str:
    return f"{piece:.40} counts as two numbers; if that is a decimal comma, {ADVICE}"
