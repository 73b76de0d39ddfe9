"""Meshes and held boxes, as the parameters give them."""

import itertools
import pickle

import numpy as np
import pytest
from support import H, pose

from ur5e_ik import ConfigError, Controller, MoveError
from ur5e_ik.cli.main import main
from ur5e_ik.control.hosted import HostedController
from ur5e_ik.planning import Scene
from ur5e_ik.planning.cell_transfer import CellDifference
from ur5e_ik.scene.obstacles import Mesh
from ur5e_ik.scene.plausibility import warnings_about

trimesh = pytest.importorskip("trimesh", reason="the meshes extra is not installed")

PROBE = {"held_objects": {"probe": [0, 0, 0.3, 0, 0, 0.3, 0.01]}}


@pytest.fixture
def tray(tmp_path):
    """An open tray in millimetres, 400 square and 100 deep, with its floor at z = 0."""
    box = trimesh.creation.box((400, 400, 100)).subdivide().subdivide().subdivide()
    box.update_faces(box.face_normals[:, 2] < 0.5)
    path = tmp_path / "cad" / "meshes" / "tray.stl"
    path.parent.mkdir(parents=True)
    box.apply_translation((0, 0, 50)).export(path)
    return path


def placed(height):
    return [0.49, 0.13, height, 0, 0, 0.3, 0.001]


def tree_of(arm, name="tray"):
    return arm.workcell.world.get(Mesh, name).tree


def test_the_tool_goes_into_an_open_mesh_down_to_its_floor(tray):
    arm = Controller(keep_out_meshes={"tray": tray}, mesh_poses={"tray": placed(0.1)}, **PROBE)
    arm.set_pose(pose((0.49, 0.13, 0.3)))
    arm.sleep(2.0)
    assert arm.tool_pose[2, 3] - 0.31 == pytest.approx(0.105, abs=0.001)
    assert "the keep-out mesh 'tray'" in arm.status.message


def test_a_scene_takes_a_mesh_and_warns_of_millimetres(arm, tray):
    scene = Scene(arm, keep_out_meshes={"tray": tray}, mesh_poses={"tray": placed(0.16)}, self_collision=False, **PROBE)
    assert scene.clearance(H) == pytest.approx(arm.fk(H)[2, 3] - 0.31 - 0.165, abs=1e-9)
    with pytest.warns(UserWarning, match="millimetres.*mesh_poses.tray the scale 0.001"):
        Scene(arm, keep_out_meshes={"tray": tray})


@pytest.mark.parametrize("name", ["meshes/tray.stl", "package://cad/meshes/tray.stl"])
def test_a_path_counts_from_the_configuration_and_check_lists_the_mesh(tray, name, capsys):
    config = tray.parent.parent / "cell.yaml"
    config.write_text(f"keep_out_meshes: {{tray: '{name}'}}\nmesh_poses: {{tray: {placed(0.1)}}}\n")
    assert Controller(config).workcell.settings.keep_out_meshes == {"tray": str(tray)}
    assert main(["check", str(config)]) == 0
    text = capsys.readouterr().out
    assert "is sound" in text
    assert "tray (640 triangles)" in text


def test_a_mesh_is_built_once_and_moves_without_its_file(tray):
    twin = tray.with_name("twin.stl")
    twin.write_bytes(tray.read_bytes())
    arm = Controller(keep_out_meshes={"tray": tray}, mesh_poses={"tray": placed(0.1)})
    tree = tree_of(arm)
    arm.configure({"keep_out_meshes.twin": twin, "mesh_poses.twin": placed(0.0)})
    assert tree_of(arm, "twin") is tree

    tray.unlink()
    arm.configure({"mesh_poses.tray": placed(0.45)})
    assert tree_of(arm) is tree
    assert "'tray'" in arm.workcell.keep_outs.violation(H)[1]
    arm.configure({"keep_out_meshes.tray": False})
    assert arm.workcell.keep_outs.violation(H) is None


def test_a_prepared_mesh_is_not_read_again_when_the_world_has_changed_meanwhile(tray):
    arm = HostedController(keep_out_spheres={"ball": [1, 1, 1, 0.1]})
    values = {"keep_out_meshes.tray": tray, "mesh_poses.tray": placed(0.1)}
    settings = arm.workcell.settings.updated(values, "the test")
    prepared = arm.prepare(settings)
    tray.unlink()
    arm.change_world(removed=[(type(obstacle), "ball") for obstacle in arm.workcell.world.solids])
    arm.reconfigure(settings, prepared)
    assert [obstacle.name for obstacle in arm.workcell.world] == ["floor", "tray"]


def test_the_planner_process_gets_a_mesh_once(tray):
    arm = Controller(keep_out_meshes={"tray": tray}, mesh_poses={"tray": placed(0.1)})
    sent = None
    theirs = None
    sizes = []
    changes = [{}, {"mesh_poses.tray": placed(0.45)}, {"keep_out_planes.floor": False, "keep_out_margin": 0.02}]
    for values in changes:
        arm.configure(values)
        message = pickle.dumps(CellDifference.between(sent, arm.workcell))
        sizes.append(len(message))
        sent = arm.workcell
        theirs = pickle.loads(message).applied_to(theirs)
        assert theirs.query.pair_distances(H).tolist() == sent.query.pair_distances(H).tolist()
    assert max(sizes[1:]) < tree_of(arm).elements.nbytes / 4 < sizes[0]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"keep_out_meshes.tray": "lost.stl"}, "keep_out_meshes.tray is 'lost.stl'.*no such file"),
        ({"keep_out_meshes.tray": __file__}, "must end in one of"),
        ({"keep_out_meshes.tray": ""}, "must be a path"),
        ({"mesh_poses.tray": [0, 0, 0, 0, 0, 0, 0]}, "a scale above 0"),
        ({"mesh_poses.tray": [0, 0, 0]}, "x, y, z, roll"),
        ({"keep_out_boxes.tray": [1, 1, 1, 1, 1, 1]}, "has that name"),
    ],
)
def test_a_bad_mesh_is_refused_and_the_old_one_stays(tray, values, cause):
    arm = Controller(keep_out_meshes={"tray": tray}, mesh_poses={"tray": placed(0.1)})
    before = arm.workcell
    with pytest.raises(ConfigError, match=cause):
        arm.configure(values)
    assert arm.workcell is before


@pytest.mark.parametrize(
    ("values", "warning"),
    [
        ({"mesh_poses.tray": placed(0.1)[:6]}, "the scale 0.001 as its seventh number"),
        ({"mesh_poses.tray": [0.5, 0, 0, 0, 0, 0, 1e-6]}, "need no scale"),
        ({"mesh_poses.tray": [0.5, 0, 0, 0, 0, 90, 0.001]}, "degrees"),
        ({"mesh_poses.tray": [500, 0, 0, 0, 0, 0, 0.001]}, "can never reach it"),
        ({"mesh_poses.trey": placed(0.1)}, "until keep_out_meshes.trey is set"),
        ({"held_boxes.carton": [0, 0, 0.1, 300, 200, 150]}, "its size looks like millimetres"),
        ({"held_boxes.carton": [0, 0, 100, 0.3, 0.2, 0.1]}, "its position looks like millimetres"),
        ({"held_boxes.carton": [0, 0, 0.1, 0.3, 0.2, 0.1, 0, 0, 90]}, "degrees"),
    ],
)
def test_a_doubtful_value_gets_one_warning(tray, values, warning):
    arm = Controller(keep_out_meshes={"tray": tray}, mesh_poses={"tray": placed(0.1)})
    assert warnings_about(arm.workcell) == []
    arm.configure(values)
    (sentence,) = warnings_about(arm.workcell)
    assert warning in sentence


@pytest.mark.parametrize(("gap", "accepted"), [(0.01, 24), (0.004, 0)])
def test_a_pallet_is_filled_with_cartons_that_stand_close(gap, accepted):
    size = np.array([0.15, 0.12, 0.1])
    arm = Controller(held_boxes={"carton": [0, 0, size[2] / 2, *size[[1, 0, 2]]]})
    arm.configure({"keep_out_boxes.pallet": [0.5, 0, -0.05, 0.6, 0.8, 0.1]})
    count = 0
    for index, (layer, row, column) in enumerate(itertools.product(range(2), range(3), range(4))):
        centre = (0.35, -0.2, gap + size[2] / 2) + (size + gap) * (row, column, layer)
        top = centre + np.array([0, 0, size[2] / 2])
        arm.reset(arm.solve_ik(pose((*top[:2], 0.35))))
        try:
            count += bool(arm.move_l(pose(top), dry_run=True))
        except MoveError as error:
            assert "the held box 'carton'" in str(error)
        arm.configure({f"keep_out_boxes.placed_{index}": [*centre, *size]})
    assert count == accepted
