"""The storm, among a mesh, a cloud and a cylinder that stay, with a box in the hand."""

import numpy as np
from arm_gaps import World
from oracle import xyz_rpy
from scipy.spatial import KDTree
from storm import Storm
from support import pose
from surfaces import bin_triangles, points_on

from ur5e_ik.collision.primitives.cylinder import frustum_triangles
from ur5e_ik.collision.primitives.obb_tree import ObbTree
from ur5e_ik.scene.obstacles import Cloud, Cylinder, Mesh

CARTON = [0.0, 0.0, 0.08, 0.16, 0.1, 0.08]
CLOUD_RADIUS = 0.008  # m
MAX_CUT = 0.002  # m; between two ticks, at 50 Hz
SAMPLE_SPACING = 0.006  # m


class GeometryStorm(Storm):
    """`surfaces` are the triangles of the mesh and the cylinder in the world, and `cloud` the cloud's points."""

    def __init__(self, seed):
        super().__init__("UR5e", seed)
        rng = np.random.default_rng([seed, 2])
        self.calm = self.settings = self.calm.updated({"held_boxes.carton": CARTON}, "the storm")
        self.controller.reconfigure(self.calm)
        bin_pose = (0.5, 0.1, 0.1, *rng.normal(0, 0.1, 3))
        post_pose = (0.35, -0.25, 0.4, *rng.normal(0, 0.2, 3))
        triangles = bin_triangles((0, 0, 0), 0.35, 0.17, count=int(rng.choice([1, 12])))
        self.cloud = rng.normal((0.4, 0.5, 0.5), (0.12, 0.003, 0.15), (3000, 3))
        post = frustum_triangles(0.0399, 0.0399, 0.5)  # within the cylinder
        self.surfaces = [_moved(bin_pose, triangles), _moved(post_pose, post)]
        self.controller.change_world(
            [
                Mesh("bin", bin_pose, ObbTree(triangles)),
                Cylinder("post", (*post_pose, 0.04, 0.5)),
                Cloud("screen", (CLOUD_RADIUS,), ObbTree(self.cloud[:, None])),
            ]
        )

    def run(self, events=40):
        """It begins by pressing into each obstacle in turn."""
        self.tick(50)
        for place in ((0.6, 0.2, 0.1), (0.35, -0.3, 0.45), (0.4, 0.6, 0.5)):
            self.controller.set_pose(pose(place))
            self.tick(int(self.calm.rate))
        return super().run(events)

    def pose(self):
        """Half of them are on an obstacle."""
        given = super().pose()
        if self.rng.random() < 0.5:
            given[:3, 3] = self.rng.choice([self.surfaces[0][:, 0], self.cloud][self.rng.integers(2)])
        return given

    def runs_of_commands(self):
        """Each unbroken run, without its repeats, and with the middle of each step."""
        is_silent = [command is None for _, command, _ in self.history]
        for part in np.split(np.arange(len(is_silent)), np.flatnonzero(is_silent)):
            rows = np.array([self.history[tick][1] for tick in part if not is_silent[tick]])
            if len(rows) > 1:
                rows = rows[np.r_[True, np.diff(rows, axis=0).any(axis=1)]]
                yield rows, (rows[1:] + rows[:-1]) / 2

    def least_gaps(self):
        """From dense points of the obstacles to the arm's shapes and the box: at the ticks, and between them."""
        trees = [(KDTree(np.vstack([points_on(each, SAMPLE_SPACING) for each in self.surfaces])), 0.0)]
        trees.append((KDTree(self.cloud), CLOUD_RADIUS))
        world = World(self.calm)
        least = [np.inf, np.inf]
        for run in self.runs_of_commands():
            for index, rows in enumerate(run):
                for tree, radius in trees if len(rows) else ():
                    least[index] = min(least[index], _least_gap(world, rows, tree) - radius)
        return least


def _moved(values, points):
    matrix = xyz_rpy(values)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def _least_gap(world, rows, tree):
    least = np.inf
    for ends, radius in world.placed_capsules(rows):
        count = 2 + int(np.linalg.norm(ends[0, 1] - ends[0, 0]) / (0.5 * radius))
        samples = ends[:, :1] + np.linspace(0, 1, count)[:, None] * (ends[:, 1:] - ends[:, :1])
        least = min(least, tree.query(samples, distance_upper_bound=radius + 0.02)[0].min() - radius)

    half_size = np.array(CARTON[3:]) / 2
    boxes = world.arm.frames(rows)[-1] @ world.arm.tools["tcp"][1] @ xyz_rpy((*CARTON[:3], 0, 0, 0))
    for box, near in zip(boxes, tree.query_ball_point(boxes[:, :3, 3], np.linalg.norm(half_size) + 0.02), strict=True):
        if near:
            beyond = np.abs((tree.data[near] - box[:3, 3]) @ box[:3, :3]) - half_size
            least = min(
                least, (np.linalg.norm(np.maximum(beyond, 0), axis=1) + np.minimum(beyond.max(axis=1), 0)).min()
            )
    return least
