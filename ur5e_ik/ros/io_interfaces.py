"""The types of the UR driver's inputs, outputs and payload.

ur_msgs has no wheel. Where it is not installed, the controller and the simulator use our own types, with its fields.
"""

from typing import Any

from ur5e_ik.msg import IOStates, Pin
from ur5e_ik.ros.polling import optional_interface
from ur5e_ik.srv import SetIO, SetPayload


def set_io_type() -> Any:
    return optional_interface("ur_msgs.srv", "SetIO") or SetIO


def set_payload_type() -> Any:
    return optional_interface("ur_msgs.srv", "SetPayload") or SetPayload


def io_states_type() -> Any:
    return optional_interface("ur_msgs.msg", "IOStates") or IOStates


def pin_type() -> Any:
    """That of an entry of `digital_in_states`."""
    return optional_interface("ur_msgs.msg", "Digital") or Pin


def set_io_request(service: Any, pin: int, value: float, analog: bool) -> Any:
    """A request of either SetIO type."""
    function = SetIO.Request.FUN_SET_ANALOG_OUT if analog else SetIO.Request.FUN_SET_DIGITAL_OUT
    return service.Request(fun=function, pin=pin, state=float(value))
