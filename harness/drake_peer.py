"""A UR5e among boxes in Drake, with our own capsules and pairs, for IrisNp2 and GcsTrajectoryOptimization."""

import itertools
import logging
import re

import numpy as np
from pydrake import all as drake
from support import UR5E

from ur5e_ik.scene.scene import workcell_of

logging.getLogger("drake").setLevel(logging.ERROR)


def collision_checker(scene, capsules, boxes):
    """`capsules` has rows of two ends and a radius for each link. The scene must have no margin."""
    builder = drake.RobotDiagramBuilder()
    plant = builder.plant()
    urdf = re.sub(r"<(visual|collision)>.*?</\1>", "", UR5E.read_text(), flags=re.S)
    (model,) = builder.parser().AddModelsFromString(urdf, "urdf")
    plant.WeldFrames(plant.world_frame(), plant.GetFrameByName("base_link"))
    friction = drake.CoulombFriction(0.0, 0.0)

    geometries = {}
    for link, rows in capsules.items():
        for index, (*ends, radius) in enumerate(np.reshape(rows, (-1, 7))):
            start, end = np.reshape(ends, (2, 3))
            length = np.linalg.norm(end - start)
            turn = drake.RotationMatrix.MakeFromOneVector(end - start, 2) if length > 1e-6 else drake.RotationMatrix()
            shape = drake.Capsule(radius, length) if length > 1e-6 else drake.Sphere(radius)
            pose = drake.RigidTransform(turn, (start + end) / 2)
            made = plant.RegisterCollisionGeometry(plant.GetBodyByName(link), pose, shape, f"{link} {index}", friction)
            geometries.setdefault(link, []).append(made)
    for name, box in boxes.items():
        pose = drake.RigidTransform(drake.RollPitchYaw(box[6:] or [0, 0, 0]), box[:3])
        plant.RegisterCollisionGeometry(plant.world_body(), pose, drake.Box(*box[3:6]), name, friction)
    plant.Finalize()

    arm = workcell_of(scene).keep_outs.arm
    checked = {frozenset((arm.parts[one].name, arm.parts[other].name)) for one, other in arm.self_pairs}
    filters = builder.scene_graph().collision_filter_manager()
    for pair in itertools.combinations(geometries, 2):
        if frozenset(pair) not in checked:
            sets = (drake.GeometrySet(geometries[link]) for link in pair)
            filters.Apply(drake.CollisionFilterDeclaration().ExcludeBetween(*sets))
    return drake.SceneGraphCollisionChecker(
        model=builder.Build(),
        robot_model_instances=[model],
        edge_step_size=0.02,
        implicit_context_parallelism=drake.Parallelism(1),
    )


def iris_np2(checker, q, bounds, iterations, strategy):
    """A and b of a region with under 1 % colliding, at 95 % confidence."""
    options = drake.IrisNp2Options()
    options.sampling_strategy = strategy
    common = options.sampled_iris_options
    common.epsilon = 0.01
    common.delta = 0.05
    common.max_iterations = iterations
    common.max_iterations_separating_planes = 200  # or it would give up before its test is passed
    common.parallelism = drake.Parallelism(1)
    domain = drake.HPolyhedron.MakeBox(*bounds)
    region = drake.IrisNp2(checker, drake.Hyperellipsoid.MakeHypersphere(0.01, q), domain, options)
    return region.A(), region.b()


class Gcs:
    """The graph of these regions, which is built once. A query adds its two ends, and takes them away again."""

    def __init__(self, regions, order):
        self._gcs = drake.GcsTrajectoryOptimization(len(regions[0].seed_point))
        self._main = self._gcs.AddRegions([drake.HPolyhedron(region.A, region.b) for region in regions], order)
        self._main.AddPathLengthCost()
        if order > 1:
            self._main.AddPathContinuityConstraints(1)

    def solve(self, start, goal):
        """The cost, which is the length of the control points' polygon."""
        source, target = (self._gcs.AddRegions([drake.Point(q)], 0) for q in (start, goal))
        self._gcs.AddEdges(source, self._main)
        self._gcs.AddEdges(self._main, target)
        options = drake.GraphOfConvexSetsOptions()
        options.convex_relaxation = True
        options.max_rounded_paths = 5
        options.solver = drake.ClarabelSolver()
        options.parallelism = drake.Parallelism(1)
        _, result = self._gcs.SolvePath(source, target, options)
        self._gcs.RemoveSubgraph(source)
        self._gcs.RemoveSubgraph(target)
        return result.get_optimal_cost() if result.is_success() else np.inf
