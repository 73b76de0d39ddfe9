"""Reading mesh files, and finding those that a URDF names."""

import sys

import numpy as np
import pytest
import trimesh

from ur5e_ik.errors import ConfigError, ModelError
from ur5e_ik.formats import meshes
from ur5e_ik.formats.meshes import find_mesh, read_triangles

# A square of 100 units, moved 50 up by its node. Its material does not exist.
SQUARE_IN_MILLIMETRES = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="mm" meter="0.001"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="12">0 0 0 100 0 0 100 100 0 0 100 0</float_array>
<technique_common><accessor source="#a" count="4" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<polylist count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/><vcount>4</vcount><p>0 1 2 3</p>
</polylist></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="n"><translate>0 0 50</translate><instance_geometry url="#g">
<bind_material><technique_common><instance_material symbol="m" target="#gone"/></technique_common></bind_material>
</instance_geometry></node></visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


@pytest.mark.parametrize(("suffix", "size"), [("STL", (1, 2, 3)), ("obj", (1, 2, 3)), ("glb", (1, 3, 2))])
def test_each_format_is_read_and_glb_is_turned_upright(tmp_path, suffix, size):
    path = tmp_path / f"box.{suffix}"
    trimesh.creation.box(bounds=[(0, 0, 0), (1, 2, 3)]).export(path)
    triangles = read_triangles(path)
    assert triangles.shape == (12, 3, 3)
    assert np.ptp(triangles, axis=(0, 1)) == pytest.approx(size)
    assert triangles[..., 2].min() == 0.0


def test_dae_has_its_unit_and_its_nodes_applied_but_not_its_up_axis(tmp_path):
    (tmp_path / "square.dae").write_text(SQUARE_IN_MILLIMETRES)
    triangles = read_triangles(tmp_path / "square.dae")
    assert triangles.min(axis=(0, 1)) == pytest.approx([0.0, 0.0, 0.05])
    assert triangles.max(axis=(0, 1)) == pytest.approx([0.1, 0.1, 0.05])


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.step", b"ISO", "must end in one of"),
        ("a.stl", b"", "no triangles"),
        ("a.stl", trimesh.creation.box().export(file_type="stl")[:-30], "cut short"),
        ("a.stl", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("a.obj", b"v 0 0 nan\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "not finite"),
        ("a.glb", b"glTF and no more", "not valid GLB"),
        ("a.dae", SQUARE_IN_MILLIMETRES.replace('url="#g"', 'url="#h"').encode(), "not valid DAE"),
    ],
    ids=range(7),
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
        read_triangles(path)
    monkeypatch.setitem(sys.modules, "trimesh", None)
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
