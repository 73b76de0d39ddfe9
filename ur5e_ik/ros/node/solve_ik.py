"""The service `solve_ik`. A search that finds nothing takes milliseconds, so it runs beside the tick."""

import numpy as np
from rclpy.node import Node

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Error
from ur5e_ik.ros.convert import to_matrix
from ur5e_ik.ros.node.frames import Frames, with_warnings
from ur5e_ik.ros.node.requests import code_of
from ur5e_ik.ros.node.slow_requests import SlowGroup
from ur5e_ik.srv import SolveIK


class SolveIkService:
    """Answers with the joints that a MoveJ to a pose would end at."""

    def __init__(self, node: Node, controller: HostedController, frames: Frames) -> None:
        self._controller = controller
        self._frames = frames
        self._group = SlowGroup(node, "solve_ik")
        node.create_service(SolveIK, "solve_ik", self._answer, callback_group=self._group)

    def close(self) -> None:
        self._group.thread.close()

    def _answer(self, request: SolveIK.Request, response: SolveIK.Response) -> SolveIK.Response:
        response.joint_names = self._controller.joint_names
        with self._frames.noting_stale() as warnings:
            try:
                response.joints = self._solve(request).tolist()
                response.message = self._success(request)
            except Error as error:
                response.error_code = int(code_of(error))
                response.message = str(error)
        response.message = with_warnings(response.message, warnings)
        return response

    def _solve(self, request: SolveIK.Request) -> np.ndarray:
        pose = to_matrix(request.pose.pose, position_only=request.keep_orientation or request.free_orientation)
        frame = self._frames.awaiting(lambda: self._frames.name_or_pose(request.pose.header))
        # It takes no lock: of what a tick changes, it reads only two postures, each of them whole.
        return self._controller.solve_ik(
            pose[:3, 3] if request.keep_orientation else pose,
            request.seed or None,
            frame=frame,
            free_orientation=request.free_orientation,
            free_spin=request.free_spin,
        )

    def _success(self, request: SolveIK.Request) -> str:
        if self._controller.workcell.orientation_yields and not request.free_orientation:
            return f"solved; with {len(self._controller.joint_names)} joints the orientation yields where it must"
        return "solved"
