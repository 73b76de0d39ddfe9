"""Storms: seeded, random mixes of events for the ROS-free controller, with every command held to the promises.

`storm.py` is the loop. Each other file is an ingredient, which has some kinds of event.
"""

from storms.arms import ARMS
from storms.mixes import KINDS, make_storm

__all__ = ["ARMS", "KINDS", "make_storm"]
