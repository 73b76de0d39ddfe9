"""Gives names and words to the distances that the kernels keep positive."""

import numpy as np

from ur5e_ik.errors import Code
from ur5e_ik.kernels.clearance import Clearance
from ur5e_ik.kernels.tree import Tree
from ur5e_ik.model.layout import Layout
from ur5e_ik.safety.planes import Planes, guarded_points, unit_planes


class KeepOuts:
    def __init__(self, tree: Tree, layout: Layout, planes: Planes) -> None:
        self._layout = layout
        self.planes = unit_planes(planes)
        tip = layout.tip
        points = {
            name: point
            for name, point in guarded_points(layout).items()
            # A bare tool point is the last joint's centre too, and is better called the tool.
            if point is tip or point.body != tip.body or not np.array_equal(point.offset[:, 3], tip.offset[:, 3])
        }
        self.clearance = Clearance(tree, list(points.values()), list(self.planes.values()))
        self._points, self._plane_names = list(points), list(self.planes)

    def code(self, index: int) -> Code:
        return Code.JOINT_LIMIT if index < self.clearance.limit_count else Code.KEEP_OUT

    def parties(self, index: int) -> tuple[str, str]:
        """The part of the arm, and what it must keep clear of."""
        if index < self.clearance.limit_count:
            joint, is_upper = divmod(index, 2)
            side, limit = ("upper", self._layout.upper[joint]) if is_upper else ("lower", self._layout.lower[joint])
            return self._layout.names[joint], f"its {side} limit of {limit:.4g}"
        point, plane = divmod(index - self.clearance.limit_count, len(self.planes))
        return self._points[point], f"the keep-out plane '{self._plane_names[plane]}'"

    def violation(self, q: np.ndarray, verb: str = "is") -> tuple[Code, str] | None:
        """What `q` breaks, deepest first, or None."""
        violated = self.clearance.violated(q)
        if not violated.size:
            return None
        distances = self.clearance.distances(q)
        ordered = sorted(violated.tolist(), key=lambda index: (self.code(index), distances[index]))
        sentences = []
        for index in ordered[:4]:
            part, limit = self.parties(index)
            depth = -distances[index]
            amount = f"{depth:.3g}" if self.code(index) == Code.JOINT_LIMIT else f"{depth * 1000:.3g} mm"
            sentences.append(f"{part} {verb} {amount} past {limit}")
        return self.code(ordered[0]), ", and ".join(sentences)
