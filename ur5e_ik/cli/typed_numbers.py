"""Numbers as people type or paste them on a command line: -1e-3, 1,2,3, [1, 2, 3], or with a typographic minus."""

import itertools
import re

from ur5e_ik.formats import decimal_commas
from ur5e_ik.formats.files import NUMBER_PATTERN

# One or more numbers between commas or spaces, with or without brackets.
_NUMBERS = re.compile(rf"[\[(]?\s*(?P<numbers>{NUMBER_PATTERN}([\s,]+{NUMBER_PATTERN})*)[\s,]*[\])]?")
# After these, a word such as 0,1 is what they ask for.
_OPTIONS_FOR_TWO_NUMBERS = ("--can", "--miss", "--seed")


def split_numbers(words: list[str]) -> list[str]:
    """The words, with each number of a list as a word of its own.

    A negative number gets a space before it, which keeps argparse from taking it for an option.
    """
    split = []
    for word in words:
        match = _NUMBERS.fullmatch(_with_ascii_minus(word))
        if match is None:
            split.append(word)
            continue
        for number in re.split(r"[\s,]+", match["numbers"]):
            split.append(f" {number}" if number.startswith("-") else number)
    return split


def without_padding(word: str) -> str:
    """A word without the space that `split_numbers` gave it, for one that turns out to be a name, such as a file's."""
    return word.strip() if _is_numeric(word) else word


def first_decimal_comma(words: list[str]) -> str | None:
    """The first word, such as 0,3, that is taken as two numbers but looks like one. None if there is none."""
    preceding_word = ""
    for is_numeric, group in itertools.groupby(map(_with_ascii_minus, words), _is_numeric):
        text = " ".join(group)
        if not is_numeric:
            _, _, preceding_word = text.rpartition(" ")
            continue
        telltale = decimal_commas.telltale(text)
        if telltale:
            return telltale
        pieces = decimal_commas.words_of(text)
        may_take_two_numbers = preceding_word in _OPTIONS_FOR_TWO_NUMBERS or not preceding_word.startswith("-")
        is_meant_as_a_pair = len(pieces) == 1 and may_take_two_numbers
        if decimal_commas.with_points(text) and not is_meant_as_a_pair:
            return next(piece for piece in pieces if decimal_commas.is_decimal(piece))
    return None


def _is_numeric(word: str) -> bool:
    return _NUMBERS.fullmatch(word) is not None


def _with_ascii_minus(word: str) -> str:
    return word.replace("\N{MINUS SIGN}", "-")
