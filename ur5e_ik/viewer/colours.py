"""The colours of the scene, and what each one means."""

from typing import NamedTuple


class Colour(NamedTuple):
    """A colour and its opacity, each part from 0 to 1."""

    red: float
    green: float
    blue: float
    alpha: float = 1.0

    def rgb_bytes(self) -> tuple[int, int, int]:
        """Red, green and blue, from 0 to 255."""
        return _to_byte(self.red), _to_byte(self.green), _to_byte(self.blue)


def _to_byte(fraction: float) -> int:
    return round(255 * min(max(fraction, 0.0), 1.0))


LINK = Colour(0.7, 0.72, 0.75)
TOOL = Colour(0.25, 0.28, 0.33)
GHOST = Colour(0.1, 0.7, 0.65, 0.4)
PATH = Colour(0.05, 0.55, 0.5)
TRAIL = Colour(0.5, 0.55, 0.6)
OBSTACLE = Colour(0.55, 0.6, 0.68)
SELECTED = Colour(0.35, 0.55, 0.95)
WORKPIECE = Colour(0.75, 0.6, 0.4)
PLANE = Colour(0.86, 0.88, 0.91)
HOLDING_BACK = Colour(0.92, 0.15, 0.12)
IN_THE_WAY = Colour(1.0, 0.6, 0.05)
FORCE = Colour(0.6, 0.2, 0.8)

LEGEND = {
    "Ghost and path": GHOST,
    "Obstacle": OBSTACLE,
    "Holds the arm back": HOLDING_BACK,
    "Would be hit": IN_THE_WAY,
    "Force": FORCE,
}
