"""The services `set_compliance`, `clear_compliance` and `zero_wrench`."""

from rclpy.node import Node
from std_srvs.srv import Trigger

from ur5e_ik.control.hosted import HostedController
from ur5e_ik.errors import Error
from ur5e_ik.ros.node.requests import code_of
from ur5e_ik.ros.node.waiting_requests import answer_waiting
from ur5e_ik.srv import SetCompliance
from ur5e_ik.status import STOPPED_ON_REQUEST


class ForceServices:
    """Each answers at once."""

    def __init__(self, node: Node, controller: HostedController) -> None:
        self._controller = controller
        self._compliance_service = node.create_service(SetCompliance, "set_compliance", self._set_compliance)
        node.create_service(Trigger, "clear_compliance", self._clear_compliance)
        node.create_service(Trigger, "zero_wrench", self._zero_wrench)

    def discard(self) -> None:
        """For a stop: refuse each `set_compliance` that has come and not been read, since it may press again."""
        code, message = STOPPED_ON_REQUEST
        answer_waiting(self._compliance_service, SetCompliance.Response(error_code=int(code), message=message))

    def _set_compliance(
        self, request: SetCompliance.Request, response: SetCompliance.Response
    ) -> SetCompliance.Response:
        try:
            self._controller.set_compliance(
                stiffness=request.stiffness or None,
                damping=request.damping or None,
                force=request.force or None,
                frame=request.frame_id,
            )
            response.message = "the tool is compliant"
        except Error as error:
            response.error_code = int(code_of(error))
            response.message = str(error)
        return response

    def _clear_compliance(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._controller.clear_compliance()
        response.success = True
        response.message = "the tool is rigid"
        return response

    def _zero_wrench(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            self._controller.zero_wrench()
            response.success = True
            response.message = "the present reading counts as no wrench"
        except Error as error:
            response.message = str(error)
        return response
