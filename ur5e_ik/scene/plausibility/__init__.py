"""Warnings about values that are valid but probably not what was meant, above all those in the wrong unit.

- `parameters` checks a configuration, with the help of `obstacles` and `meshes`.
- `moves` checks the fields of a move.
- `unit_checks` has the checks that they share.

Throughout, a function whose name ends in `_cause` returns why a value is suspect, as a clause, or None if it is not.
"""

from ur5e_ik.scene.plausibility.moves import warnings_about_move
from ur5e_ik.scene.plausibility.parameters import MAX_WARNINGS, Doubt, doubts_about, summarised, warnings_about

__all__ = ["MAX_WARNINGS", "Doubt", "doubts_about", "summarised", "warnings_about", "warnings_about_move"]
