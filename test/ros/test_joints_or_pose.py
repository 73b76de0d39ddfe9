"""Three or seven numbers can be joints or a pose."""

import warnings

import numpy as np
import pytest
from oracle import Oracle
from support import SEVEN, pose

import ur5e_ik
from ur5e_ik import InputError
from ur5e_ik.motion.joints_or_pose import warn_if_ambiguous
from ur5e_ik.planning import MoveJ, State

EITHER = [0.4, 0.1, 0.4, -1, 0, 0, 0]
START = [0.0, 0.3, 0.0, -1.5, 0.0, 1.8, 0.0]


@pytest.mark.parametrize(
    ("move", "joint_count", "warns"),
    [
        (MoveJ(EITHER), 7, True),
        (MoveJ([0.4, 0, 0.3, 1, -1, 0, 0]), 7, True),
        (MoveJ([0.4, 0.1, 0.4]), 3, True),
        (MoveJ(START, frame="tcp"), 7, True),
        (MoveJ(START), 7, False),
        (MoveJ(np.zeros(7)), 7, False),
        (MoveJ(State(EITHER)), 7, False),
        (MoveJ(EITHER), 6, False),
        (MoveJ(EITHER[:6]), 6, False),
        (MoveJ(np.eye(4)), 4, False),
    ],
)
def test_only_what_could_be_either_warns(move, joint_count, warns):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warn_if_ambiguous(move, joint_count, "")
    assert len(caught) == warns


@pytest.mark.filterwarnings("error::UserWarning")
def test_keywords_say_which(peer):
    peer.start(urdf=SEVEN, initial_joints=START)
    fast = {"speed": 2, "acceleration": 5}
    with ur5e_ik.connect(peer.namespace, timeout=20) as arm:
        arm.move_j(pose=EITHER, **fast)
        reached = Oracle(SEVEN).fk(arm.joint_names, arm.joints)
        assert reached.reshape(4, 4) == pytest.approx(pose(EITHER[:3], EITHER[3:]), abs=1e-4)
        arm.move_j(joints=EITHER, **fast)
        assert arm.joints == pytest.approx(EITHER)
        with pytest.warns(UserWarning, match="could be a pose") as caught:
            arm.move_j(target=EITHER)
            arm.move_sequence([MoveJ(EITHER), MoveJ(State(EITHER))])
        assert [warning.filename for warning in caught] == [__file__] * 2
        assert arm.joints == pytest.approx(EITHER)
        for mistake in [
            {},
            {"joints": EITHER, "pose": EITHER},
            {"joints": EITHER[:3]},
            {"joints": EITHER, "frame": "tcp"},
        ]:
            with pytest.raises(InputError):
                arm.move_j(**mistake)
    code, printed = peer.command("movej", "0.4", "0.1", "0.4", "--timeout", "20")
    assert code == 1
    assert "the joints" in printed
