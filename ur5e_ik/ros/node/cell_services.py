"""The services `pause`, `resume`, `set_output` and `read_input`."""

import time
from collections.abc import Callable

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from std_srvs.srv import Trigger

from ur5e_ik.control.devices import Devices
from ur5e_ik.control.goal_handles import ResumedHandle
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Code, Error, InputError
from ur5e_ik.motion.actions import checked_level, checked_pin
from ur5e_ik.ros.node.slow_requests import awaitable
from ur5e_ik.ros.node.waiting_requests import answer_waiting
from ur5e_ik.srv import ReadInput, SetOutput
from ur5e_ik.status import STOPPED_ON_REQUEST

_INPUT_SECONDS = 1.2  # for the driver's first report of its inputs
_WAY_BACK_SECONDS = 1.0  # after which `resume` answers, although the way back is still being sought


class CellServices:
    """Some answer only after more ticks, so call `report` after each. `resumed` is the goal that was last resumed."""

    def __init__(self, node: Node, controller: HostedController, devices: Devices) -> None:
        self.resumed: ResumedHandle | None = None
        self._node = node
        self._controller = controller
        self._devices = devices
        self._waiting: list[tuple[Callable[[], bool], Future]] = []
        group = ReentrantCallbackGroup()  # so that a pause acts at once while another request waits
        node.create_service(Trigger, "pause", self._pause, callback_group=group)
        self._resume_service = node.create_service(Trigger, "resume", self._resume, callback_group=group)
        node.create_service(SetOutput, "set_output", self._set_output, callback_group=group)
        node.create_service(ReadInput, "read_input", self._read_input, callback_group=group)

    def report(self) -> None:
        """Let the requests go on whose conditions hold."""
        for condition, future in self._waiting:
            if condition():
                future.set_result(None)
        self._waiting = [(condition, future) for condition, future in self._waiting if not future.done()]

    def discard(self) -> None:
        """For a stop: refuse each `resume` that has come and not been read, since it would start the arm again."""
        answer_waiting(self._resume_service, Trigger.Response(success=False, message=STOPPED_ON_REQUEST.message))

    def _pause(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self._controller.pause()
        response.message = "pausing on the path" if response.success else "no goal is running"
        return response

    async def _resume(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            handle = self._controller.resume()
        except Error as error:
            response.message = str(error)
            return response
        self.resumed = handle
        await self._until(lambda: handle.is_under_way, _WAY_BACK_SECONDS)
        failure = handle.outcome
        if failure is not None and failure.code != Code.SUCCESS:
            response.message = failure.message
        else:
            response.success = True
            response.message = "going back to the path, and on from there"
        return response

    async def _set_output(self, request: SetOutput.Request, response: SetOutput.Response) -> SetOutput.Response:
        analog = request.analog
        try:
            pin = checked_pin(request.pin, analog=analog)
            sent = self._devices.set_output(pin, checked_level(request.value, analog=analog), analog)
        except InputError as error:
            response.message = str(error)
            return response
        await self._until(lambda: sent.outcome is not None)
        assert sent.outcome is not None
        response.success = sent.outcome.code == Code.SUCCESS
        response.message = sent.outcome.message
        return response

    async def _read_input(self, request: ReadInput.Request, response: ReadInput.Response) -> ReadInput.Response:
        try:
            pin = checked_pin(request.pin)
        except InputError as error:
            response.message = str(error)
            return response
        await self._until(lambda: self._devices.read_input(pin) is not None, _INPUT_SECONDS)
        state = self._devices.read_input(pin)
        if state is None:
            response.message = f"input {pin} is not known: {self._devices.why_no_input()}"
        else:
            response.success = True
            response.value = state
        return response

    async def _until(self, condition: Callable[[], bool], seconds: float = float("inf")) -> None:
        if condition():
            return
        deadline = time.monotonic() + seconds
        future = awaitable(self._node)
        self._waiting.append((lambda: condition() or time.monotonic() > deadline, future))
        await future
