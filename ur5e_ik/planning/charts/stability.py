"""Static stability: the centre of mass of a robot and its load stays over a support polygon.

With m_i the mass of body i and c_i(q) its centre in the base, the whole has its centre at

    c(q) = sum of m_i c_i(q) / sum of m_i

Gravity is along the base's -z. Each edge of the polygon, with the inward normal n and a corner p, is one constraint:

    n . (c_xy(q) - p) - margin >= 0

On a chart q(y) these join the domain, with the gradient n^T dc_xy/dq dq/dy.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ur5e_ik.errors import InputError, ModelError
from ur5e_ik.ik.angle_wrap import unbounded_joints
from ur5e_ik.model.masses import PointMass, body_masses, link_masses, point_mass
from ur5e_ik.model.multibody import Multibody
from ur5e_ik.numerics.checks import finite_rows, finite_vector, non_negative
from ur5e_ik.planning.arguments import check_type
from ur5e_ik.planning.charts.chart import Chart, compile_chart
from ur5e_ik.planning.charts.compiled_charts import StableChart
from ur5e_ik.planning.charts.differentiable_ik import Constraint
from ur5e_ik.planning.sampling.local_planner import CompiledChart
from ur5e_ik.robot import Robot, multibody_of


class _LinkMass(NamedTuple):
    """A moving body's mass, on one of its links, which is how `Robot` is asked about the body."""

    link: str
    share: float  # of the whole mass
    centre: np.ndarray  # in the link's frame, in m


class Stability:
    """That a robot at rest does not tip over. `restrict` makes it part of a chart.

    Args:
        robot: The whole robot, such as a scene's. The masses are those of its URDF, and gravity is along its base's -z.
        support: Where it touches the ground: three or more points x, y in the base, in m. Their convex hull counts.
        loads: What it carries, by the link that it is fixed to: a mass in kg, or that and its centre's x, y, z in m.
        margin: How far inside the polygon the centre of mass must stay, in m.

    Attributes:
        mass: Of the robot and its loads, in kg.
    """

    def __init__(
        self, robot: Robot, support: ArrayLike, *, loads: Mapping[str, ArrayLike] | None = None, margin: float = 0.01
    ) -> None:
        check_type(robot, Robot, "robot")
        multibody = multibody_of(robot)
        label = multibody.description.label
        if len(multibody.names) != len(multibody.dofs_of):
            raise ModelError(f"{label}: stability needs a robot whose joints have one axis each")
        own_masses = link_masses(multibody)
        if not any(each.mass for each in own_masses):
            raise ModelError(f"{label}: no link has a mass; stability needs their <inertial> elements")

        self._robot = robot
        self._edges = _edges_of(support, non_negative(margin, "margin"))
        masses, self._centres = body_masses(multibody, [*own_masses, *_load_masses(multibody, loads)])
        self.mass = float(masses.sum())
        self._shares = masses / self.mass
        self._link_masses = []
        links_by_body = {frame.body: link for link, frame in multibody.links.items()}
        for body in np.flatnonzero(masses).tolist():
            link = links_by_body[body]
            offset = multibody.links[link].offset
            centre = (self._centres[body] - offset[:3, 3]) @ offset[:3, :3]
            self._link_masses.append(_LinkMass(link, self._shares[body], centre))

    def centre_of_mass(self, q: ArrayLike) -> np.ndarray:
        """Of the robot and its loads at these joints: x, y, z in the base, in m."""
        centre, _ = self._centre_and_jacobian(q)
        return centre

    def clearance(self, q: ArrayLike) -> float:
        """How far the centre of mass is inside the nearest edge, beyond the margin, in m. Negative is too far out."""
        return float(self.constraint(q).values.min())

    def constraint(self, q: ArrayLike) -> Constraint:
        """That distance for each edge, and its gradient by the joints."""
        centre, jacobian = self._centre_and_jacobian(q)
        normals = self._edges[:, :2]
        return Constraint(normals @ centre[:2] + self._edges[:, 2], normals @ jacobian[:2])

    def restrict(self, chart: Chart | None = None) -> Chart:
        """The part of a chart where the robot is stable, with the same coordinates. None stands for joint space."""
        if chart is not None:
            check_type(chart, Chart, "chart")
        return _StablePart(self, _JointSpace(self._robot) if chart is None else chart)

    def _centre_and_jacobian(self, q: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """c(q), and the 3 x n dc/dq."""
        joints = finite_vector(q, len(self._robot.joint_names), "q")
        links, shares, centres = zip(*self._link_masses, strict=True)
        poses = np.array([self._robot.fk(joints, link) for link in links])
        jacobians = np.array([self._robot.jacobian(joints, link) for link in links])
        levers = np.einsum("bij,bj->bi", poses[:, :3, :3], centres)  # from each link's origin to its centre
        velocities = jacobians[:, :3] + np.cross(jacobians[:, 3:], levers[:, :, None], axis=1)
        return np.dot(shares, poses[:, :3, 3] + levers), np.einsum("b,bij->ij", shares, velocities)

    def _compile(self, chart: Chart, joint_count: int) -> CompiledChart:
        if joint_count != len(self._robot.joint_names):
            raise InputError(
                f"the stability is of a robot with {len(self._robot.joint_names)} joints, and the scene's has "
                f"{joint_count}; make it from scene.robot"
            )
        return StableChart(compile_chart(chart, joint_count), self._robot, self._shares, self._centres, self._edges)


class _StablePart(Chart):
    """A chart with the constraints of a `Stability` after those of its own domain."""

    def __init__(self, stability: Stability, chart: Chart) -> None:
        self._stability = stability
        self._chart = chart
        self.lower = chart.lower
        self.upper = chart.upper
        self.periodic = chart.periodic

    def joints(self, y: np.ndarray) -> np.ndarray:
        return self._chart.joints(y)

    def derivative(self, y: np.ndarray) -> np.ndarray:
        return self._chart.derivative(y)

    def domain(self, y: np.ndarray) -> Constraint:
        values, gradient = self._chart.domain(y)
        stable = self._stability.constraint(self.joints(y))
        return Constraint(np.r_[values, stable.values], np.vstack([gradient, stable.gradient @ self.derivative(y)]))

    def _why_outside(self, y: np.ndarray) -> str:
        if (self._chart.domain(y)[0] < 0.0).any():
            return self._chart._why_outside(y)
        clearance = self._stability.clearance(self.joints(y))
        return f": the centre of mass is {-clearance:.3g} m too far out" if clearance < 0.0 else ""

    def _to_compiled_chart(self, joint_count: int) -> CompiledChart:
        return self._stability._compile(self._chart, joint_count)


class _JointSpace(Chart):
    """The chart whose coordinates are the joints."""

    def __init__(self, robot: Robot) -> None:
        self.lower = robot.lower
        self.upper = robot.upper
        self.periodic = np.flatnonzero(unbounded_joints(multibody_of(robot))).tolist()

    def joints(self, y: np.ndarray) -> np.ndarray:
        return np.array(y, dtype=float)

    def derivative(self, y: np.ndarray) -> np.ndarray:
        return np.eye(len(y))

    def _to_compiled_chart(self, joint_count: int) -> CompiledChart:
        return CompiledChart(self.lower, self.upper, self.periodic)


def _load_masses(multibody: Multibody, loads: Mapping[str, ArrayLike] | None) -> list[PointMass]:
    if loads is None:
        return []
    if not isinstance(loads, Mapping):
        raise InputError(f"loads must be a dict by the names of links, not {loads!r:.60}")
    masses = []
    for link, given in loads.items():
        numbers: Any = [given, 0.0, 0.0, 0.0] if np.isscalar(given) else given
        load = finite_vector(numbers, 4, f"the load on '{link}' (kg, x, y, z)")
        mass = non_negative(load[0], f"the mass on '{link}'")
        masses.append(point_mass(mass, multibody.attachment(link), load[1:]))
    return masses


def _edges_of(support: ArrayLike, margin: float) -> np.ndarray:
    """A row a, b, c for each edge of the points' convex hull: a x + b y + c is how far inside it, less the margin."""
    from scipy.spatial import ConvexHull, QhullError  # slow to import, and the controller never needs it

    points = np.atleast_2d(finite_rows(support, 2, "support"))
    try:
        outward = ConvexHull(points).equations
    except (QhullError, ValueError):
        raise InputError("support must be three or more points that are not on one line") from None
    return -outward - [0.0, 0.0, margin]
