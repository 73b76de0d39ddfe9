"""A URDF that loads, but not as its author meant, is warned about. A clean one is not."""

import pytest
from support import ROOT, SEVEN, UR5E, official

from ur5e_ik import ModelError, Robot
from ur5e_ik.model.urdf import MAX_WARNINGS, Description
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings

URDF = """
<robot name="one">
  <link name="base_link"/>
  <link name="tool0">
    <collision>
      <origin xyz="0 0 0.05"/>
      <geometry><cylinder radius="0.04" length="0.1"/></geometry>
    </collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="base_link"/><child link="tool0"/>
    <origin xyz="0 0 0.4" rpy="0 1.57 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3" upper="3" velocity="2" effort="10"/>
  </joint>
</robot>"""
AXIS = '<axis xyz="0 0 1"/>'
OTHERS = ["dual_ur_cell", "fr3", "gen3_2f85", "homestri_a_bot", "iiwa14_primitive", "iiwa14_spheres", "irb6640"]
OTHERS += ["m900ib700", "panda", "so101", "ur20_cell", "ur5e_2f85_platform", "ur5e_calibrated_3", "ur_on_lift"]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('<origin xyz="0 0 0.4"', '<orgin xyz="0 0 0.4"', 12, "'elbow': <orgin> is ignored; did you mean <origin>?"),
        ('<origin xyz="0 0 0.4"', '<placement xyz="0 0 0.4"', 12, "did you mean <origin>?"),
        ('xyz="0 0 0.4"', 'XYZ="0 0 0.4"', 12, "XYZ= in <origin> is ignored; did you mean xyz=?"),
        ("rpy=", "ryp=", 12, "did you mean rpy=?"),
        ("rpy=", "quat=", 12, "it takes xyz, rpy"),
        ("<axis", "<Axis", 13, "did you mean <axis>?"),
        ("velocity=", "velocty=", 14, "did you mean velocity=?"),
        ("upper=", "max=", 14, "did you mean upper=?"),
        (AXIS, '<mimick joint="other"/>', 13, "did you mean <mimic>?"),
        (AXIS, '<safety_controller soft_lower="-1"/>', 13, "did you mean soft_lower_limit=?"),
        (AXIS, '<origin xyz="1 0 0"/>', 13, "only the first <origin> of a <joint> counts"),
        (AXIS, "<axis>0 0 1</axis>", 13, '<axis xyz="...">'),
        (AXIS, "<axis><xyz>0 0 1</xyz></axis>", 13, '<axis xyz="...">'),
        (AXIS, "<collision/>", 13, "it belongs in <link>, not in <joint>"),
        ("</joint>", f"</joint>{AXIS}", 15, "it belongs in <joint>, not in <robot>"),
        ('type="revolute"', 'type="revolute" xyz="0 0 1"', 10, "it belongs in an element <origin>"),
        ("collision>", "colision>", 5, "link 'tool0': <colision> is ignored; did you mean <collision>?"),
        ("geometry>", "Geometry>", 7, "did you mean <geometry>?"),
        ("<cylinder", "<cilinder", 7, "did you mean <cylinder>?"),
        ("length=", "lenght=", 7, "did you mean length=?"),
        (' length="0.1"', "", 7, "has no length="),
        ("</geometry>", '<sphere radius="1"/></geometry>', 7, "only the first shape"),
        ("<collision>", '<origin xyz="0 0 1"/><collision>', 5, "not in <link>"),
        ('lower="-3" upper="3"', 'lower="-170" upper="170"', 14, "degrees"),
        ('upper="3"', 'upper="355"', 14, "degrees"),
        ('velocity="2"', 'velocity="180"', 14, "degrees"),
        ("0 1.57 0", "0 -90 0", 12, "degrees"),
        ("0 0 0.4", "0 0 400", 12, "millimetres"),
        ("0 0 0.05", "0 0 50", 6, "millimetres"),
        ('radius="0.04"', 'radius="40"', 7, "millimetres"),
    ],
)
def test_a_likely_mistake_is_named_with_its_file_and_line(tmp_path, old, new, line, words):
    path = tmp_path / "robot.urdf"
    path.write_text(URDF.replace(old, new))
    (warning,) = Description.load(path).warnings
    assert warning.startswith(f"{path}: line {line}: ")
    assert words in warning
    assert Description.load(path.read_text()).warnings == [warning.replace(str(path), "the URDF string")]


def test_a_slide_in_millimetres():
    text = URDF.replace("revolute", "prismatic").replace('lower="-3" upper="3"', 'lower="0" upper="800"')
    (warning,) = Description.load(text).warnings
    assert "millimetres" in warning


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (AXIS, '<axis xyz="0 0 1" rpy="0 0 0"/><dynamics K="7000"/><joint_properties damping="1"/>'),
        ("effort=", 'drake:acceleration="3" jerk="9" effort='),
        ("</robot>", "<gazebo><Origin/></gazebo><ros2_control><joint><limits/></joint></ros2_control></robot>"),
        ("</collision>", "<drake:proximity_properties/><surface/></collision><self_collision_checking/>"),
        ('upper="3"', 'upper="18.85"'),
        ('lower="-3" upper="3"', 'lower="-1e16" upper="1e16"'),
        ('velocity="2"', 'velocity="100"'),
        ('"base_link"/>\n', '"base_link"><collision><geometry><box size="99 99 1"/></geometry></collision></link>'),
    ],
)
def test_extensions_and_stand_in_values_are_no_mistakes(old, new):
    assert old in URDF
    assert Description.load(URDF.replace(old, new)).warnings == []


def test_our_own_files_are_quiet():
    for path in (UR5E, SEVEN, ROOT / "harness" / "data" / "tree.urdf"):
        assert Description.load(path).warnings == []


def test_makers_files_are_quiet():
    for name in ("ur3e", "ur5e", "ur10e", *(f"others/{other}" for other in OTHERS)):
        assert Description.load(official(f"{name}.urdf")).warnings == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("joint", "Joint", "line 10: joint 'elbow': <Joint> is ignored; did you mean <joint>"),
        ("<limit", "<limits", "line 14: .*did you mean <limit>"),
        ("type=", "Type=", "line 10: .*did you mean type="),
    ],
)
def test_a_refusal_names_the_misspelling_behind_it(old, new, words):
    with pytest.raises(ModelError, match=words):
        Description.load(URDF.replace(old, new))


def test_xacro_names_the_joint_and_no_line_of_the_expanded_text():
    text = URDF.replace('name="one">', 'xmlns:xacro="x"><xacro:property name="a" value="1"/>').replace("<axis", "<Axis")
    assert Description.load(text).warnings == [
        "the URDF string: joint 'elbow': <Axis> is ignored; did you mean <axis>?"
    ]


def test_a_flood_of_warnings_is_cut_short():
    warnings = Description.load(URDF.replace(AXIS, AXIS * 1000)).warnings
    assert len(warnings) == MAX_WARNINGS + 1
    assert "more warnings" in warnings[-1]


def test_warnings_outlast_calibration_placement_and_soft_limits():
    text = UR5E.read_text().replace("velocity=", "Velocity=", 1)
    calibration = str(official("ur5e_default_kinematics.yaml"))
    cell = Workcell.from_settings(Settings(robot_description=text, kinematics_file=calibration, soft_joint_limits=True))
    (warning,) = cell.multibody.description.warnings
    assert "did you mean velocity=?" in warning


def test_the_library_warns_its_caller():
    with pytest.warns(UserWarning, match="line 13.*did you mean <axis>") as caught:
        Robot.from_urdf(URDF.replace("<axis", "<Axis"))
    assert [warning.filename for warning in caught] == [__file__]
