"""A robot in the 3D scene: the arm itself, or its ghost."""

from collections.abc import Callable, Iterable

import numpy as np
import viser

from ur5e_ik.model.mounting import TCP
from ur5e_ik.robot import Robot, multibody_of
from ur5e_ik.viewer import colours
from ur5e_ik.viewer.colours import Colour
from ur5e_ik.viewer.drawing import DrawnShape, new_name, set_node_pose
from ur5e_ik.viewer.visuals import Visual, robot_visuals

_MIN_REDRAWN_MOTION = 1e-4  # rad or m, of the joint that has moved most
_MIN_VISIBLE_DIFFERENCE = 1e-3  # of any number in a link's pose


class SceneView:
    """The scene nodes of one robot: a frame for each link that has something to show, with its shapes under it."""

    def __init__(self, scene: viser.SceneApi, robot: Robot, *, is_ghost: bool = False) -> None:
        """A ghost has only the links that move, in one translucent colour, and is hidden at first."""
        self.robot = robot
        self.root = scene.add_frame(new_name(), show_axes=False, visible=not is_ghost)
        self._scene = scene
        self._is_ghost = is_ghost
        self._link_frames: dict[str, viser.FrameHandle] = {}
        self._shown_joints = robot.neutral
        self._links = self._draw(robot_visuals(robot))
        self._additions: list[tuple[str, DrawnShape]] = []
        # The tool's markers are in `tcp`, or with a joint prefix in the link above it.
        self.frame_of(TCP)
        self.frame_of(multibody_of(robot).description.joint_above[TCP].parent)

    def show_joints(self, q: np.ndarray) -> None:
        """Move the links to these joints, unless the change is too small to see."""
        if np.abs(q - self._shown_joints).max() > _MIN_REDRAWN_MOTION:
            self._shown_joints = q
            for link, frame in self._link_frames.items():
                set_node_pose(frame, self.robot.fk(q, link))

    def hide_links_at(self, q: np.ndarray) -> None:
        """Hide the links that are where they would be at these joints: a ghost would only tint the arm there."""
        for link, frame in self._link_frames.items():
            difference = self.robot.fk(q, link) - self.robot.fk(self._shown_joints, link)
            frame.visible = bool(np.abs(difference).max() > _MIN_VISIBLE_DIFFERENCE)

    def show_additions(self, visuals: Iterable[Visual]) -> None:
        """Draw these besides the robot's own, in place of the last."""
        for _, shape in self._additions:
            shape.node.remove()
        self._additions = self._draw(visuals)

    def light(self, colour_of: Callable[[str], Colour | None]) -> None:
        """Give each link or held object the colour that goes with its name. None is its own."""
        for name, shape in (*self._links, *self._additions):
            shape.light(colour_of(name))

    def remove(self) -> None:
        """Take it out of the scene, with all that hangs on its links."""
        self.root.remove()

    def frame_of(self, link: str) -> viser.FrameHandle:
        """The scene node that moves with a link, which is made when it is first asked for."""
        if link not in self._link_frames:
            self._link_frames[link] = self._scene.add_frame(new_name(self.root), show_axes=False)
            set_node_pose(self._link_frames[link], self.robot.fk(self._shown_joints, link))
        return self._link_frames[link]

    def _draw(self, visuals: Iterable[Visual]) -> list[tuple[str, DrawnShape]]:
        """Returns each one's name and shape."""
        if self._is_ghost:
            links = multibody_of(self.robot).links
            visuals = [visual._replace(colour=colours.GHOST) for visual in visuals if links[visual.link].body > 0]
        return [
            (each.name, DrawnShape(self._scene, self.frame_of(each.link), each.shape, each.colour)) for each in visuals
        ]
