"""Reading mesh files, and finding those that a URDF names."""

import sys

import numpy as np
import pytest
import trimesh
from fuzzer.sample_files import DAE, OBJ, STL

from ur5e_ik.errors import ConfigError, ModelError
from ur5e_ik.formats import meshes
from ur5e_ik.formats.meshes import find_mesh, read_triangles


@pytest.mark.parametrize(("suffix", "size"), [("STL", (1, 2, 3)), ("obj", (1, 2, 3)), ("glb", (1, 3, 2))])
def test_each_format_is_read_and_glb_is_turned_upright(tmp_path, suffix, size):
    path = tmp_path / f"box.{suffix}"
    trimesh.creation.box(bounds=[(0, 0, 0), (1, 2, 3)]).export(path)
    triangles = read_triangles(path)
    assert triangles.shape == (12, 3, 3)
    assert np.ptp(triangles, axis=(0, 1)) == pytest.approx(size)
    assert triangles[..., 2].min() == 0.0


@pytest.mark.parametrize(
    "text",
    ["\ufeff" + OBJ + "v 9 9 9\n", OBJ.replace("\nf", "\n  f", 1), " " + OBJ.replace(" ", "\t"), "# rev 1,2\n" + OBJ],
)
def test_no_line_of_an_obj_file_is_lost(tmp_path, text):
    (tmp_path / "a.obj").write_text(text, encoding="utf-8")
    triangles = sorted(sorted(corners) for corners in read_triangles(tmp_path / "a.obj").tolist())
    assert triangles == [
        [[0, 0, 0], [0, 0, 3], [1, 0, 0]],
        [[0, 0, 0], [0, 2, 0], [1, 2, 0]],
        [[0, 0, 0], [1, 0, 0], [1, 2, 0]],
    ]


def test_dae_has_its_unit_and_its_nodes_applied_but_not_its_up_axis(tmp_path):
    (tmp_path / "square.dae").write_text(DAE)
    triangles = read_triangles(tmp_path / "square.dae")
    assert triangles.min(axis=(0, 1)) == pytest.approx([0.0, 0.0, 0.05])
    assert triangles.max(axis=(0, 1)) == pytest.approx([0.1, 0.1, 0.05])


def nested_dae(levels):
    """Each level uses the one before ten times."""
    nodes = '<node id="n0"><instance_geometry url="#g"/></node>'
    for level in range(1, levels + 1):
        uses = 10 * f'<instance_node url="#n{level - 1}"/>'
        nodes += f'<node id="n{level}">{uses}</node>'
    text = DAE.replace("</translate>", f'</translate><instance_node url="#n{levels}"/>')
    return text.replace("<library_visual_scenes>", f"<library_nodes>{nodes}</library_nodes><library_visual_scenes>")


def test_the_instances_of_a_dae_file_are_unfolded_up_to_a_limit(tmp_path):
    (tmp_path / "a.dae").write_text(nested_dae(2))
    assert len(read_triangles(tmp_path / "a.dae")) == 2 + 200
    (tmp_path / "a.dae").write_text(nested_dae(9))
    with pytest.raises(ModelError, match="places over 20000 parts"):
        read_triangles(tmp_path / "a.dae")


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.step", b"ISO", "must end in one of"),
        ("a.stl", b"", "no triangles"),
        ("a.stl", trimesh.creation.box().export(file_type="stl")[:-30], "cut short"),
        ("a.stl", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.obj", b"v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "not finite"),
        ("a.glb", b"glTF and no more", "not valid GLB"),
        ("a.dae", DAE.replace('url="#g"', 'url="#h"').encode(), "not valid DAE"),
        ("a.dae", DAE.replace("0.001", "0,001").encode(), "<unit meter>: .*decimals with a point"),
        ("a.stl", STL.replace(".", ",").encode(), "decimal commas"),
        ("a.obj", OBJ.replace("v 0 0 0", "v 0 0,5 0").encode(), "decimal commas"),
        ("a.stl", (2 * STL)[:-20].encode(), "cut short"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_by_name(tmp_path, name, content, problem):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ConfigError, match=f"{name}: .*{problem}"):
        read_triangles(tmp_path / name, ConfigError)


def test_the_limits_and_a_missing_library_are_named(tmp_path, monkeypatch):
    path = tmp_path / "box.stl"
    trimesh.creation.box().export(path)
    monkeypatch.setattr(meshes, "MAX_TRIANGLES", 11)
    with pytest.raises(ModelError, match="over 11 triangles"):
        meshes.parse_triangles(trimesh.creation.box().export(file_type="obj").encode(), "box.obj")
    monkeypatch.setitem(sys.modules, "trimesh", None)
    with pytest.raises(ModelError, match="over 11 triangles"):  # by its header, before it is parsed
        read_triangles(path)
    monkeypatch.setattr(meshes, "MAX_TRIANGLES", 12)
    with pytest.raises(ModelError, match="needs trimesh: install the meshes extra"):
        read_triangles(path)
    monkeypatch.setattr(meshes, "MAX_MESH_FILE", 100)
    with pytest.raises(ModelError, match="is larger than"):
        read_triangles(path)


def test_every_way_to_name_a_mesh_finds_it(tmp_path, monkeypatch):
    package = tmp_path / "share" / "arm"
    (package / "urdf").mkdir(parents=True)
    (package / "package.xml").write_text("<package><name>cloned</name></package>")
    mesh = package / "a b.stl"
    mesh.touch()
    for uri in ("../a b.stl", f"file://{package}/a%20b.stl", "package://arm/a b.stl", "package://cloned/a b.stl"):
        assert find_mesh(uri, package / "urdf").samefile(mesh)
    with pytest.raises(ModelError, match="source the workspace that has the package 'arm'"):
        find_mesh("package://arm/a b.stl")
    with pytest.raises(ModelError, match="must be named by"):
        find_mesh("unknown://a.stl")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    assert find_mesh("package://arm/a b.stl") == find_mesh("file://$(find arm)/a b.stl") == mesh
