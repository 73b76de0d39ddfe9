"""Users' text stays text in the log and on the terminal."""

import pytest

from ur5e_ik.cli.main import main
from ur5e_ik.formats.printable import printable

FORGED = "\x1b[2J\n[FATAL] forged"
SPELT_OUT = r"\x1b[2J\n[FATAL] forged"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (FORGED, SPELT_OUT),
        ("a\rb\0c\x9bd\u2028e\u202ef\udcff", r"a\rb\x00c\x9bd\u2028e\u202ef\udcff"),
        ("Förderband 2, 90°", "Förderband 2, 90°"),
    ],
)
def test_only_control_characters_are_spelt_out(text, shown):
    assert printable(text) == shown


def test_a_files_name_cannot_forge_a_line_of_an_error(capsys, tmp_path):
    assert main(["check", str(tmp_path / f"{FORGED}.yaml")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert SPELT_OUT in line


def test_names_stay_text_in_the_nodes_log(peer):
    from peer import stamped
    from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint
    from ur5e_ik.action import MoveL

    peer.start()
    peer.publish("joint_trajectory", JointTrajectory(joint_names=[FORGED], points=[JointTrajectoryPoint()]))
    assert peer.move(MoveL.Goal(pose=stamped((0.4, 0, 0.4), frame=FORGED))).error_code
    peer.until(lambda: peer.process.log.read_text().count(SPELT_OUT) == 2)
    lines = peer.process.log.read_text().split("\n")
    assert all(line.isprintable() and not line.startswith("[FATAL]") for line in lines)
