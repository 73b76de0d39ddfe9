"""The path of a MovePath."""

from ur5e_ik.motion.moves import MovePath
from ur5e_ik.motion.segments import Segment, SegmentStart
from ur5e_ik.scene.workcell import Workcell


def build_path_segment(cell: Workcell, move: MovePath, start: SegmentStart) -> Segment:
    raise NotImplementedError
