"""Holds the arm when a depth camera falls silent, since it would otherwise move blind."""

import math

from ur5e_ik.status import Condition, Reason


class CloudWatchdog:
    """Tells whether the point cloud in force is stale. Only that of a camera can be.

    Two stamped clouds that come within the time-out of each other are a camera's, and so are all that follow, until one
    comes without a stamp. So a single cloud lasts, and so do snapshots that are far apart. Times are in s.
    """

    def __init__(self) -> None:
        self._is_streaming = False
        self._since_arrival = math.inf  # of the last cloud, if it had a stamp
        self._age_at_arrival = 0.0

    def note_cloud(self, age: float | None, timeout: float) -> None:
        """A cloud has been put in force, `age` after its stamp, or with None if it has none."""
        if age is None:
            self._is_streaming = False
            self._since_arrival = math.inf
            return
        self._is_streaming = self._is_streaming or self._since_arrival <= timeout
        self._since_arrival = 0.0
        self._age_at_arrival = max(age, 0.0)

    def tick(self, interval: float, timeout: float) -> Condition | None:
        """Let time pass. Returns why the arm must hold, if it must. With a `timeout` of 0 it never must."""
        self._since_arrival += interval
        if not (self._is_streaming and 0.0 < timeout < self._age_at_arrival + self._since_arrival):
            return None
        return Condition(
            Reason.TIMEOUT,
            f"the point cloud is older than cloud_timeout, {timeout:g} s, so the arm holds until a new one comes; "
            "to go on without the camera, set a cloud that has no stamp, which may be empty",
        )
