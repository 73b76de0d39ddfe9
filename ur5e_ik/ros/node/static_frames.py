"""The frames that `/tf_static` fixes to the robot's links, such as that of a camera on the wrist."""

from collections.abc import Callable

import numpy as np


class StaticFrames:
    """Each static frame's parent, and its pose there.

    The model knows where a link was at any moment, whereas `/tf` has it perhaps twenty times a second, and late.
    """

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, np.ndarray]] = {}

    def add(self, parent: str, child: str, pose: np.ndarray) -> None:
        self._parents[child.lstrip("/")] = (parent.lstrip("/"), pose)

    def mounting(self, frame: str, link_called: Callable[[str], str | None]) -> tuple[str, np.ndarray] | None:
        """The link to which a frame is fixed, and its 4x4 pose on that. None if there is none."""
        X_PF = np.eye(4)  # of the frame in its ancestor P
        ancestor = frame
        for _ in range(len(self._parents)):  # bounded, since the frames may form a loop
            if ancestor not in self._parents:
                return None
            ancestor, pose = self._parents[ancestor]
            X_PF = pose @ X_PF
            link = link_called(ancestor)
            if link is not None:
                return link, X_PF
        return None
