"""The cells of a CSV file, as spreadsheets in any language save them."""

from ur5e_ik.formats.files import to_number

DELIMITERS = ",;\t"


def cell_number(cell: str) -> float:
    """The finite number in a cell, which may have a decimal comma or a typographic minus. Raises ValueError."""
    return to_number(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
