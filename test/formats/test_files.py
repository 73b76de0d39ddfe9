import codecs

import numpy as np
import pytest
from support import UR5E, H, official

from ur5e_ik import ModelError, Robot
from ur5e_ik.formats import xml_source

TEXT = UR5E.read_text()
XACRO = """<robot name="x" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="length" default="0.5"/><xacro:include filename="part.xacro"/>
  <link name="base_link"/><link name="tool0"/><xacro:slide length="$(arg length)"/>
</robot>"""
PART = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><xacro:macro name="slide" params="length">
  <joint name="j" type="continuous"><parent link="base_link"/><child link="tool0"/>
  <origin xyz="${2*length} 0 0"/></joint>
</xacro:macro></robot>"""


def chain(count):
    joint = '<link name="{1}"/><joint name="{1}" type="continuous"><parent link="{0}"/><child link="{1}"/>'
    joints = "".join(joint.format(i, i + 1) + '<origin xyz="1 0 0"/></joint>' for i in range(count))
    return f'<robot><link name="0"/>{joints}</robot>'


SAVED_AS = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "bom": codecs.BOM_UTF8 + TEXT.encode(),
    "utf-16": TEXT.encode("utf-16"),
    "latin-1": TEXT.replace('"1.0"', '"1.0" encoding="ISO-8859-1"').replace("A UR5e", "é").encode("latin-1"),
    "blank lines first": b"\n\n  " + TEXT.encode(),
    "spacing and exponents": TEXT.replace("0 0 0.1625", " 0\t+0.\n 1.625E-1 ").encode(),
    "no rpy": TEXT.replace(' rpy="0 0 0"', "").encode(),
    "control tags": TEXT.replace(
        "</robot>",
        '<ros2_control><joint name="elbow_joint"/></ros2_control><transmission><joint name="x"/></transmission>'
        '<!-- <joint name="old"/> --></robot>',
    ).encode(),
    "missing mesh": TEXT.replace('<cylinder radius="0.0755" length="0.012"/>', '<mesh filename="gone.stl"/>').encode(),
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_how_a_file_was_saved_changes_nothing(arm, tmp_path, variant):
    (tmp_path / "robot.urdf").write_bytes(SAVED_AS[variant])
    assert (Robot.from_urdf(tmp_path / "robot.urdf").fk(H + 0.1) == arm.fk(H + 0.1)).all()


def test_a_string_with_a_declaration_and_a_byte_order_mark(arm):
    assert (Robot.from_urdf("\ufeff" + TEXT.replace('"1.0"', '"1.0" encoding="UTF-16"')).fk(H) == arm.fk(H)).all()


def test_urdf_defaults_apply():
    robot = Robot.from_urdf(chain(1), "0", "1")
    assert robot.jacobian([0])[3:, 0] == pytest.approx([1, 0, 0])
    assert (robot.lower[0], robot.upper[0]) == (-np.inf, np.inf)


def test_a_continuous_wrist_is_unbounded():
    assert Robot.from_urdf(official("ur3e.urdf")).upper[5] == np.inf


def test_xacro_with_arguments_and_includes(tmp_path):
    (tmp_path / "robot.xacro").write_text(XACRO)
    (tmp_path / "part.xacro").write_text(PART)
    assert Robot.from_urdf(tmp_path / "robot.xacro").fk([0])[0, 3] == 1.0
    as_string = XACRO.replace("part.xacro", str(tmp_path / "part.xacro"))
    assert Robot.from_urdf(as_string, xacro_args={"length": 2}).fk([0])[0, 3] == 4.0
    with pytest.raises(ModelError, match=r"xacro failed.*part\.xacro"):
        Robot.from_urdf(XACRO)


def test_xacro_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(xml_source, "XACRO_SECONDS", 1)
    macro = '<xacro:macro name="m" params="n"><xacro:if value="${n}"><xacro:m n="${n-1}"/><xacro:m n="${n-1}"/>'
    with pytest.raises(ModelError, match="did not finish"):
        Robot.from_urdf(f'<robot xmlns:xacro="x">{macro}</xacro:if></xacro:macro><xacro:m n="50"/></robot>')


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<parent link="upper_arm_link"/>', '<parent link="wrist_1_link"/>', "joint '(elbow|wrist_1)_joint' .* loop"),
        ('<child link="base"/>', '<child link="tool0"/>', "both have the child 'tool0'"),
        ('<parent link="upper_arm_link"/>', '<parent link="uper_arm_link"/>', "elbow_joint.*mean 'upper_arm_link'"),
        ('<parent link="upper_arm_link"/>', "", "elbow_joint.*no <parent"),
        ('<axis xyz="0 0 1"/>', '<axis xyz="0 0 0"/>', "shoulder_pan_joint.*<axis> is zero"),
        ("0 0 0.1625", "0 0 0,1625", "shoulder_pan_joint.*0,1625.*decimals with a point"),
        ("0 0 0.1625", "0 0 nan", "shoulder_pan_joint.*not a number"),
        ("0 0 0.1625", "0 0.1625", "must hold 3 numbers"),
        ('type="revolute"', 'type="revolut"', "did you mean 'revolute'"),
        ('lower="-3.141592653589793"', 'lower="4"', "elbow_joint.*lower 4 above upper"),
        ('<link name="base"/>', '<link name="base"/><link name="stray"/>', "'stray' both lack a parent"),
        ('<link name="base"/>', '<link name="base"/><link name="base"/>', "two links are named 'base'"),
        ('<axis xyz="0 0 1"/>', '<mimic joint="elbow_joint"/>', "mimics itself"),
        ("</robot>", "", r"line \d+: not valid XML"),
        ("tool0", "tool1", "the tip 'tool0' is not a link.*valid names: base_link"),
    ],
)
def test_a_fault_is_named(old, new, message):
    with pytest.raises(ModelError, match=message):
        Robot.from_urdf(TEXT.replace(old, new))


def test_limits_on_size_and_depth(tmp_path):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    (tmp_path / "empty.urdf").touch()
    (tmp_path / "big.urdf").write_text(" " * 17 * 2**20)
    for source, message in [
        (f'<!DOCTYPE robot [<!ENTITY e0 "x">{entities}]><robot name="&e9;"/>', "entities are refused"),
        ("<robot>" + "<a>" * 200 + "</a>" * 200 + "</robot>", "100 deep"),
        (chain(10_000), "10001 links"),
        (tmp_path / "big.urdf", "16 MiB"),
        (tmp_path / "empty.urdf", "empty.urdf: is empty"),
        (tmp_path / "absent.urdf", "absent.urdf: cannot be read"),
    ]:
        with pytest.raises(ModelError, match=message):
            Robot.from_urdf(source)


def test_a_long_chain_needs_no_recursion():
    assert Robot.from_urdf(chain(3000), "0", "3000").fk(np.zeros(3000))[0, 3] == 3000
