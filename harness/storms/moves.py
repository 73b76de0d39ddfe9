"""Goals of one or more moves, with cancels, stops, pauses and resumes."""

import numpy as np
from support import shifted

from storms.ingredient import Ingredient
from ur5e_ik.motion.follow_trajectory import FollowTrajectory
from ur5e_ik.motion.waypoints import Waypoints
from ur5e_ik.planning import MoveC, MoveJ, MoveL, MovePath

PATH_POSES = 6
NO_TIME = 1e-9  # s; a hopeless search then ends after its first draws, where the clock would decide otherwise


class Goals(Ingredient):
    """Each kind makes a step, and has taken effect when a goal with that step has succeeded."""

    moves_the_arm = True
    step_counts = (1, 1, 1, 2, 4)

    def event(self):
        interruptions = [self._cancel, self.controller.stop, self.controller.pause, self._resume]
        self.pick([*[self._submit] * 10, *[self._break_off] * 3, *interruptions])()

    def steps(self):
        """The kinds of a goal's steps."""
        return [self.pick(self.chosen) for _ in range(self.pick(self.step_counts))]

    def _submit(self):
        goal = self._start(dry_run=self.chance(0.05))
        if self.chance(0.5):
            self.storm.wait(self.rng.uniform(0, 10), goal)

    def _start(self, dry_run=False):
        kinds = self.steps()
        handle = self.controller.submit([getattr(self, kind)() for kind in kinds], dry_run)
        return self.storm.watch(handle, *([] if dry_run else kinds))

    def _cancel(self):
        if self.storm.goals:
            self.pick(self.storm.goals[-2:]).cancel()

    def _resume(self):
        goal = self.storm.watch(self.controller.resume(), "resume")
        self.storm.wait(self.rng.uniform(0, 5), goal)

    def _break_off(self):
        """A goal is stopped on its way, the arm may be jogged, and the goal is resumed."""
        storm = self.storm
        self._start()
        storm.are_streams_paused = True
        try:
            storm.wait(self.rng.uniform(0, 0.5))
            self.pick([self.controller.pause, self.controller.stop, *storm.upsets])()
            storm.wait(self.rng.uniform(0, 1.5))
            if self.chance(0.5):
                self.controller.set_joints(self.controller.commanded_joints + self.rng.normal(0, 0.03, len(storm.home)))
                storm.wait(self.rng.uniform(0, 1))
            self._resume()
        finally:
            storm.are_streams_paused = False


class Moves(Goals):
    kinds = ("move_j", "move_j_to_a_pose", "move_around", "move_l", "move_c", "move_path", "follow_trajectory")
    weight = 4

    def steps(self):
        """Someone else's trajectory is a goal by itself."""
        kinds = super().steps()
        return ["follow_trajectory"] if "follow_trajectory" in kinds else kinds

    def move_j(self):
        return MoveJ(self.joints(), **self._pace())

    def move_j_to_a_pose(self):
        options = self._options()
        return MoveJ(self.pose(options["hand"]), **options)

    def move_around(self):
        options = self._options() | {"plan_around": True, "max_tilt": 0.5 * self.chance(0.1), "planning_time": NO_TIME}
        if self.chance(0.5):
            return MoveJ(self.joints(), **options | {"hand": ""})
        return MoveJ(self.pose(options["hand"]), **options)

    def move_l(self):
        options = self._options()
        return MoveL(self.pose(options["hand"]), **options)

    def move_c(self):
        options = self._options()
        return MoveC(self.pose(options["hand"])[:3, 3], self.pose(options["hand"]), **options)

    def move_path(self):
        places = self.spoilt(self.rng.normal(0, 0.01, (PATH_POSES, 3)).cumsum(axis=0))
        return MovePath([shifted(np.eye(4), place) for place in places], frame="tcp", **self._options())

    def follow_trajectory(self):
        """Some are too fast for the limits, and some are due already."""
        joints = self.controller.commanded_joints
        count = self.rng.integers(1, 6)
        times = np.cumsum(self.rng.uniform(0.05, 1, count)) - self.pick([0, 0, 0.5])
        positions = joints + self.rng.normal(0, 0.2, (count, len(joints))).cumsum(axis=0)
        velocities = np.full_like(positions, self.pick([0.0, np.nan]))
        waypoints = Waypoints(times, positions, velocities, np.full_like(positions, np.nan))
        return FollowTrajectory.near(self.controller.workcell, waypoints, joints)

    def _pace(self):
        values = self.spoilt([self.pick([0, 0.5, 3]), self.pick([0, 3, 20]), self.pick([0, 0.05])])
        return dict(zip(("speed", "acceleration", "blend_radius"), values, strict=True))

    def _options(self):
        """Of a move to a pose."""
        freedom = {name: self.chance(0.15) for name in ("keep_orientation", "free_orientation", "free_spin")}
        return self._pace() | freedom | {"hand": self.pick(self.storm.hands)}
