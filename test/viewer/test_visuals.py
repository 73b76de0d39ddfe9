"""What a robot is drawn with."""

import numpy as np
import pytest
import trimesh

from ur5e_ik import Controller
from ur5e_ik.viewer.visuals import added_visuals, robot_visuals

URDF = """<robot name="r">
  <link name="base_link"><visual><geometry><mesh filename="red.dae" scale="2 2 2"/></geometry></visual></link>
  <link name="arm">
    <visual><geometry><mesh filename="missing.dae"/></geometry></visual>
    <collision><geometry><mesh filename="plain.stl"/></geometry></collision>
  </link>
  <link name="tool0"/>
  <joint name="j" type="continuous"><parent link="base_link"/><child link="arm"/><origin xyz="0 0 0.5"/></joint>
  <joint name="f" type="fixed"><parent link="arm"/><child link="tool0"/><origin xyz="0 0 0.2" rpy="1 0 0"/></joint>
</robot>"""


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # of pycollada's export
def test_links_have_their_meshes_and_the_tool_its_shape(tmp_path):
    cube = trimesh.creation.box([0.1, 0.1, 0.1])
    cube.export(tmp_path / "plain.stl")
    cube.visual = trimesh.visual.TextureVisuals(
        material=trimesh.visual.material.PBRMaterial(baseColorFactor=[255, 0, 0, 255])
    )
    cube.export(tmp_path / "red.dae")
    (tmp_path / "r.urdf").write_text(URDF)
    ball = [0, 0, 0.1, 0, 0, 0.1, 0.03]
    cell = Controller(urdf=tmp_path / "r.urdf", link_capsules={"tcp": ball}).workcell

    visuals = {visual.name: visual for visual in robot_visuals(cell.robot)}
    assert np.ptp(visuals["base_link"].shape.elements) == pytest.approx(0.2)
    assert visuals["base_link"].colour.rgb_bytes() == (255, 0, 0)
    assert visuals["arm"].shape.elements.shape == (12, 3, 3)
    tool = next(visual for visual in added_visuals(cell) if visual.name == "tcp")
    drawn_at = cell.robot.fk([0.3], tool.link) @ tool.shape.pose
    assert drawn_at[:, 3] == pytest.approx(cell.robot.fk([0.3]) @ [0, 0, 0.1, 1])
