"""The outcomes that moves, chunks and setpoints share. `status.py` has those that the node and the client use too."""

from ur5e_ik.errors import Code
from ur5e_ik.status import Outcome

ARRIVED = Outcome(Code.SUCCESS, "arrived")
PREEMPTED = Outcome(Code.PREEMPTED, "a newer goal took over")
STOPPED_SHORT = Outcome(Code.ROBOT_FAULT, "the robot stopped short of goal_tolerance; is its controller active?")
MAX_SETTLING_SECONDS = 2.0  # for a robot to reach the last command, after which it has stopped short
