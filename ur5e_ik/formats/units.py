"""The units that values are in, and those that people give them in by mistake."""

import math
from typing import NamedTuple


class Unit(NamedTuple):
    """An SI unit, with the smaller unit that is most often given in its place."""

    name: str  # the SI unit, as messages call it
    mistaken: str  # the other unit, likewise
    ratio: float  # how many of the other make one of the SI unit

    def mistake(self) -> str:
        """The end of a sentence about a value that is far too large."""
        return f"looks like {self.mistaken}, but is read as {self.name}"


METRES = Unit("metres", "millimetres (mm)", 1000.0)
METRES_PER_SECOND = Unit("m/s", "millimetres a second (mm/s)", 1000.0)
METRES_PER_SECOND_SQUARED = Unit("m/s^2", "millimetres a second squared (mm/s^2)", 1000.0)
RADIANS = Unit("radians", "degrees", math.degrees(1.0))
RADIANS_PER_SECOND = Unit("rad/s", "degrees a second", math.degrees(1.0))
RADIANS_PER_SECOND_SQUARED = Unit("rad/s^2", "degrees a second squared", math.degrees(1.0))
SECONDS = Unit("seconds", "milliseconds (ms)", 1000.0)
