"""`HostedController`: a `Controller` for a host that runs it in real time, as the ROS node does."""

from ur5e_ik.control.controller import Controller


class HostedController(Controller):
    """What it adds takes and gives the package's inner types, and is no part of the public interface."""
