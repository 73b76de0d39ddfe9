"""Obstacles live apart from the parameters, which are only one way to add them."""

from support import H

from ur5e_ik.scene.obstacles import OBSTACLE_KINDS, Box, Mesh, Sphere
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import OBSTACLES, Settings

AT_THE_TOOL = Sphere("ball", (0.49, 0.13, 0.49, 0.05))


def configured(cell, values):
    return cell.updated(cell.settings.updated(values, "the test"))


def test_each_family_of_parameters_has_its_kind():
    assert [kind.parameter for kind in (*OBSTACLE_KINDS, Mesh)] == list(OBSTACLES)


def test_an_obstacle_from_elsewhere_is_enforced_and_outlasts_changes_of_the_parameters():
    cell = Workcell.from_settings(Settings())
    cell = cell.with_world(cell.world.changed([AT_THE_TOOL]))
    cell = configured(cell, {"keep_out_spheres.other": [2, 0, 0, 0.1], "keep_out_planes.floor": False})
    assert [obstacle.name for obstacle in cell.world] == ["ball", "other"]
    assert "the keep-out sphere 'ball'" in cell.keep_outs.violation(H)[1]
    assert cell.with_world(cell.world.changed(removed=[(Sphere, "ball")])).keep_outs.violation(H) is None


def test_a_change_builds_only_what_changed():
    boxes = {name: [2, y, 0, 0.1, 0.1, 0.1] for y, name in enumerate("ab")}
    cell = Workcell.from_settings(Settings().updated({"keep_out_boxes": boxes}, "the test"))
    moved = configured(cell, {"keep_out_boxes.b": [3, 0, 0, 0.1, 0.1, 0.1]})
    is_shared = [old is new for old, new in zip(cell.keep_outs.obstacles, moved.keep_outs.obstacles, strict=True)]
    assert is_shared == [True, True, False]
    assert list(moved.world)[-1] == Box("b", (3, 0, 0, 0.1, 0.1, 0.1))
    assert configured(cell, {"keep_out_boxes.a": boxes["a"]}).keep_outs is cell.keep_outs
