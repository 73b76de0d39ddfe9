"""The hopper chases a target round a circle, and is drawn into a file with no screen."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ur5e_ik.formats.pictures import save_frames
from ur5e_ik.hopper import Chase, Hopper, HopperState
from ur5e_ik.viewer.hopper_demo import world

_SECONDS = 12.0
_FRAME_SECONDS = 0.05
_CIRCLE_RADIUS = 1.4  # m
_TARGET_SPEED = 0.6  # m/s
_FIGURE_SIZE = (4.8, 3.0)  # inches, at 100 dots each
_SHOWN = 1.8  # m to each side of the origin
# Takes a point of the world to the picture's right and up: a view from the front, a little to the side and above.
_PROJECTION = np.array([[0.97, 0.26, 0.0], [-0.11, 0.41, 0.91]])
_PICTURE_X = (-2.25, 2.25)  # m, as projected
_PICTURE_Y = (-1.25, 1.55)  # m
_FACE_SHADES = (0.75, 0.9, 1.2)  # of the body, by the axis that a face looks along
_RISER_SHADE = 0.75
_SHADE_PER_METRE = 0.6  # of height, by which the ground gets lighter


def record(terrain: str, path: Path) -> dict[str, Any]:
    """Write an animation if the path ends in .gif, or else the last frame. Returns what `ur5e_ik demo` prints."""
    hopper = world.hopper_on(terrain)
    times = np.arange(1, round(_SECONDS / _FRAME_SECONDS) + 1) * _FRAME_SECONDS
    angles = times * _TARGET_SPEED / _CIRCLE_RADIUS - math.pi / 2.0
    targets = _CIRCLE_RADIUS * np.c_[np.cos(angles), np.sin(angles)]
    with Chase(hopper, [0.0, 0.0, hopper.leg_length], wait=True) as chase:
        states = [chase.step(_FRAME_SECONDS, target) for target in targets]

    painter = _Painter(hopper)
    save_frames(path, list(zip(states, targets, strict=True)), lambda frame: painter.picture(*frame), _FRAME_SECONDS)
    return {
        "outcome": "stalled" if chase.stalled_time else "success",
        "time": _SECONDS,
        "hops": sum(before.contact and not after.contact for before, after in itertools.pairwise(states)),
        "distance": round(math.dist(states[-1].position[:2], targets[-1]), 3),
    }


class _Painter:
    def __init__(self, hopper: Hopper) -> None:
        self._hopper = hopper
        figure = Figure(_FIGURE_SIZE)
        self._canvas = FigureCanvasAgg(figure)
        axes = figure.add_axes((0.0, 0.0, 1.0, 1.0), aspect="equal", xlim=_PICTURE_X, ylim=_PICTURE_Y)
        axes.set_axis_off()
        profile = world.ground_profile(hopper)
        xs = np.unique(profile[:, 0].clip(-_SHOWN, _SHOWN))
        for (x0, z0), (x1, z1) in itertools.pairwise(np.c_[xs, np.interp(xs, *profile.T)]):
            corners = np.array([(x0, -_SHOWN, z0), (x1, -_SHOWN, z1), (x1, _SHOWN, z1), (x0, _SHOWN, z0)])
            shade = _RISER_SHADE if abs(z1 - z0) > x1 - x0 else 1.0 + _SHADE_PER_METRE * (z0 + z1) / 2.0
            axes.fill(*_projected(corners), color=shade * _colour(world.GROUND_COLOUR), linewidth=0.5)
        (self._shadow,) = axes.plot([], [], "o", color="black", alpha=0.15, markersize=9)
        (self._target,) = axes.plot([], [], "o", color=_colour(world.TARGET_COLOUR), markersize=8)
        (self._leg,) = axes.plot([], [], color=_colour(world.LEG_COLOUR), linewidth=3, solid_capstyle="round")
        (self._force,) = axes.plot([], [], color=_colour(world.FORCE_COLOUR), linewidth=2)
        self._faces = [axes.fill([0], [0], color=_colour(world.BODY_COLOUR), zorder=3)[0] for _ in range(3)]

    def picture(self, state: HopperState, target: np.ndarray) -> np.ndarray:
        """Height x width x 3 bytes of RGB."""
        on_ground = [np.r_[xy, self._hopper.terrain.height_at(xy)] for xy in (state.position[:2], target)]
        self._shadow.set_data(*_projected(on_ground[0]))
        self._target.set_data(*_projected(on_ground[1]))
        self._leg.set_data(*_projected(world.leg_points(self._hopper, state)))
        self._force.set_data(*_projected(world.force_points(state)))

        # Of each two opposite faces of the body, the one toward the eye is seen.
        half_sides = world.body_pose(state)[:3, :3].T * world.BODY_SIZE[:, None] / 2.0
        toward_eye = np.cross(*_PROJECTION)
        for axis, face in enumerate(self._faces):
            out, first, second = np.roll(half_sides, -axis, axis=0)
            middle = state.position + np.sign(out @ toward_eye) * out
            corners = middle + np.array([first + second, first - second, -first - second, second - first])
            face.set_xy(_projected(corners).T)
            face.set_color(_colour(world.BODY_COLOUR) * _FACE_SHADES[axis])
        self._canvas.draw()
        return np.asarray(self._canvas.buffer_rgba())[:, :, :3].copy()


def _projected(points: np.ndarray) -> np.ndarray:
    """A row of the picture's x and a row of its y."""
    return _PROJECTION @ np.atleast_2d(points).T


def _colour(rgb: tuple[int, int, int]) -> np.ndarray:
    return np.divide(rgb, 255)
