"""A move of one hand of several: it is made by that hand's arm alone, among the others, which stand still."""

import dataclasses
from typing import NamedTuple

import numpy as np

from ur5e_ik.errors import InputError
from ur5e_ik.model.mounting import TCP, hand_frame
from ur5e_ik.motion.move_j import safe_goal
from ur5e_ik.motion.moves import Move, MoveJ, is_guarded, is_of_one_hand
from ur5e_ik.motion.path import Path
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.scene.hands import Hand, checked_hand
from ur5e_ik.scene.workcell import Workcell


class HandMove(NamedTuple):
    """A `move` from a `start` in a `cell`, all as for a robot of one arm. The whole robot starts at the joints `q`."""

    hand: Hand
    cell: Workcell
    move: Move
    start: SegmentStart
    q: np.ndarray

    @classmethod
    def of(cls, cell: Workcell, move: Move, start: SegmentStart) -> "HandMove | None":
        """None for a step that is of the whole robot, or of one that has one arm. Raises InputError or MoveError."""
        checked_hand(move.hand, cell.hands)
        if not (cell.hands and is_of_one_hand(move)):
            if move.hand:
                raise InputError("hand goes with a pose; joints are those of the whole robot")
            return None
        if is_guarded(move):
            raise InputError("a robot with several hands can make no move with until_force")
        hand = cell.hand(move.hand)
        frame = move.frame
        if isinstance(frame, str) and frame:  # it may be on another arm
            frame = cell.frame_pose(frame_for(hand.name, frame), start.origin)
        own_start = start._replace(
            joints=start.joints[hand.joints], origin=start.origin[hand.joints], rest=start.rest[hand.joints]
        )
        own_move = dataclasses.replace(move, frame=frame, hand="")
        return cls(hand, cell.of_one_arm(hand, start.joints), own_move, own_start, start.joints)

    def widened(self, segment: Segment) -> Segment:
        """A segment of the hand's own joints, as one of the whole robot's."""
        path = segment.path
        return dataclasses.replace(
            segment,
            move=dataclasses.replace(segment.move, hand=self.hand.name),
            end=self.hand.among(self.q, segment.end),
            path=None if path is None else Path(self.hand.among(self.q, path.joints), is_line=path.is_line),
            earlier_parts=[self.widened(part) for part in segment.earlier_parts],
        )


def frame_for(hand: str, frame: str) -> str:
    """The name of a frame that a hand's pose is given in. For each hand, `tcp` is its own tool point."""
    return hand_frame(hand) if hand and frame == TCP else frame


def safe_goal_of_hand(cell: Workcell, move: MoveJ, seed: np.ndarray, rest: np.ndarray | None = None) -> np.ndarray:
    """As `safe_goal`, for a robot with any number of arms."""
    own = HandMove.of(cell, move, SegmentStart(seed, seed, seed if rest is None else rest))
    if own is None:
        return safe_goal(cell, move, seed, rest)
    assert isinstance(own.move, MoveJ)
    return own.hand.among(seed, safe_goal(own.cell, own.move, own.start.joints, own.start.rest))
