"""moveit_msgs' scene messages, to and from a `PlanningScene`. That package is optional, so its types are arguments."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Point32, Pose
from shape_msgs.msg import Mesh, MeshTriangle, Plane, SolidPrimitive

from ur5e_ik.errors import InputError
from ur5e_ik.model.mounting import WORLD
from ur5e_ik.ros.convert import fill_pose, to_matrix, to_point, xyz, xyzw
from ur5e_ik.scene import object_shapes
from ur5e_ik.scene.object_shapes import Shape
from ur5e_ik.scene.planning_scene import (
    MAX_SHAPES,
    AllowedCollisions,
    ObjectRequest,
    Operation,
    PlanningScene,
    SceneObject,
    SceneRequest,
)

_FREED_AT_ONCE = 500  # triangles or vertices
# For each type of SolidPrimitive, what its dimensions are.
_DIMENSIONS = {
    SolidPrimitive.BOX: ("x", "y", "z"),
    SolidPrimitive.SPHERE: ("radius",),
    SolidPrimitive.CYLINDER: ("height", "radius"),
    SolidPrimitive.CONE: ("height", "radius"),
    SolidPrimitive.PRISM: ("height",),
}
_SOLIDS = {
    SolidPrimitive.BOX: object_shapes.Box,
    SolidPrimitive.SPHERE: object_shapes.Sphere,
    SolidPrimitive.CYLINDER: object_shapes.Cylinder,
    SolidPrimitive.CONE: object_shapes.Cone,
}


# Reading. Each raises InputError, with the cause, for a message that is unfit.


def read_collision_object(message: Any) -> SceneRequest:
    return SceneRequest(world=(_object_request(message),))


def read_attached_object(message: Any) -> SceneRequest:
    return SceneRequest(attached=(_attached_request(message),))


def read_world(message: Any) -> SceneRequest:
    """A PlanningSceneWorld, which replaces all objects that are not attached."""
    return SceneRequest(clears_world=True, world=_world_requests(message))


def read_scene(message: Any) -> SceneRequest:
    """A PlanningScene. Its joints, colours and transforms are passed over."""
    if any(entry.padding > 0.0 for entry in message.link_padding) or any(e.scale > 1.0 for e in message.link_scale):
        raise InputError("link_padding and link_scale are not supported; set the parameter keep_out_margin")
    state = message.robot_state
    matrix = message.allowed_collision_matrix
    has_matrix = bool(matrix.entry_names or matrix.default_entry_names)
    # Scripts often leave a state's is_diff unset, and MoveIt then replaces nothing unless the state has joints.
    is_whole_state = not state.is_diff and bool(state.joint_state.name)
    return SceneRequest(
        clears_attached=is_whole_state or not message.is_diff,
        attached=tuple(_attached_request(each) for each in state.attached_collision_objects),
        allowed=_allowed_collisions(matrix) if has_matrix or not message.is_diff else None,
        clears_world=not message.is_diff,
        world=_world_requests(message.world),
    )


def _world_requests(world: Any) -> tuple[ObjectRequest, ...]:
    if len(world.octomap.octomap.data):
        raise InputError("an octomap is not supported; publish the points on obstacle_cloud")
    return tuple(_object_request(each) for each in world.collision_objects)


def _attached_request(message: Any) -> ObjectRequest:
    return _object_request(message.object, message.link_name, tuple(message.touch_links))


def _object_request(message: Any, link: str = "", touch_links: tuple[str, ...] = ()) -> ObjectRequest:
    try:
        (code,) = message.operation  # a `byte` is bytes in Python
        if code not in list(Operation):
            raise InputError(f"its operation is {code}; it must be 0 (ADD), 1 (REMOVE), 2 (APPEND) or 3 (MOVE)")
        operation = Operation(code)
        if operation == Operation.REMOVE:
            content = SceneObject(np.eye(4), link=link)
        elif operation == Operation.MOVE:
            poses = (*message.primitive_poses, *message.mesh_poses, *message.plane_poses)
            content = SceneObject(_matrix(message.pose), shape_poses=tuple(map(_matrix, poses)), link=link)
        else:
            content = SceneObject(_matrix(message.pose), *_shapes(message), _subframes(message), link, touch_links)
    except InputError as error:
        raise InputError(f"the object '{message.id:.80}': {error}") from None
    return ObjectRequest(operation, message.id, content, message.header.frame_id)


def _shapes(message: Any) -> tuple[tuple[Shape, ...], tuple[np.ndarray, ...]]:
    """An object's shapes, and a pose for each: the identity where it gives none."""
    if len(message.primitives) + len(message.meshes) + len(message.planes) > MAX_SHAPES:
        raise InputError(f"it has over {MAX_SHAPES} shapes, the most that is accepted")
    shapes: list[Shape] = []
    poses = []
    for name, read, given, given_poses in (
        ("primitives", _primitive, message.primitives, message.primitive_poses),
        ("meshes", _mesh, message.meshes, message.mesh_poses),
        ("planes", _plane, message.planes, message.plane_poses),
    ):
        if len(given_poses) > len(given):
            raise InputError(f"it has {len(given)} {name}, but {len(given_poses)} poses for them")
        shapes += map(read, given)
        poses += [*map(_matrix, given_poses), *[np.eye(4)] * (len(given) - len(given_poses))]
    return tuple(shapes), tuple(poses)


def _subframes(message: Any) -> dict[str, np.ndarray]:
    if len(message.subframe_names) != len(message.subframe_poses):
        raise InputError(f"it has {len(message.subframe_names)} subframe_names and {len(message.subframe_poses)} poses")
    return dict(zip(message.subframe_names, map(_matrix, message.subframe_poses), strict=True))


def _primitive(solid: SolidPrimitive) -> Shape:
    names = _DIMENSIONS.get(solid.type)
    if names is None:
        raise InputError(
            f"a primitive's type is {solid.type}; it must be 1 (box), 2 (sphere), 3 (cylinder), 4 (cone) or 5 (prism)"
        )
    if len(solid.dimensions) < len(names):
        raise InputError(f"a primitive of type {solid.type} needs the dimensions {', '.join(names)}")
    dimensions = solid.dimensions[: len(names)]
    if solid.type == SolidPrimitive.PRISM:
        return object_shapes.Prism(dimensions[0], np.array([(point.x, point.y) for point in solid.polygon.points]))
    return _SOLIDS[solid.type](*dimensions)


def _mesh(mesh: Mesh) -> Shape:
    object_shapes.check_mesh_size(len(mesh.vertices), len(mesh.triangles))
    # From generators, since one call on a whole list would hold the GIL until it was done.
    vertices = np.fromiter((value for point in mesh.vertices for value in xyz(point)), float)
    faces = np.fromiter((index for triangle in mesh.triangles for index in triangle.vertex_indices.tolist()), np.int64)
    return object_shapes.Mesh(vertices.reshape(-1, 3), faces.reshape(-1, 3))


def _plane(plane: Plane) -> Shape:
    return object_shapes.Plane(tuple(map(float, plane.coef)))


def _matrix(pose: Pose) -> np.ndarray:
    """MoveIt takes a quaternion of zeros, as scripts from ROS 1 leave it, for no rotation."""
    return to_matrix(pose, position_only=not any(xyzw(pose.orientation)))


def _allowed_collisions(matrix: Any) -> AllowedCollisions:
    names = matrix.entry_names
    rows = [entry.enabled for entry in matrix.entry_values]
    if [len(row) for row in rows] != [len(names)] * len(names):
        raise InputError("the allowed_collision_matrix must have a row and a column for each of its entry_names")
    if len(matrix.default_entry_names) != len(matrix.default_entry_values):
        raise InputError("the allowed_collision_matrix must have a value for each of its default_entry_names")
    # As in MoveIt, only the upper triangle counts.
    pairs = [(names[i], names[j]) for i, row in enumerate(rows) for j in range(i + 1, len(row)) if row[j]]
    defaults = zip(matrix.default_entry_names, matrix.default_entry_values, strict=True)
    return AllowedCollisions(frozenset(pairs), frozenset(name for name, is_on in defaults if is_on), frozenset(names))


def free_meshes(message: Any) -> None:
    """Empty the meshes of any scene message a little at a time. Freeing a large one at once would hold the GIL."""
    for mesh in getattr(message, "meshes", ()):
        for items in (mesh.triangles, mesh.vertices):
            while items:
                del items[-_FREED_AT_ONCE:]
    for name in ("object", "world", "robot_state"):
        if hasattr(message, name):
            free_meshes(getattr(message, name))
    for name in ("collision_objects", "attached_collision_objects"):
        for each in getattr(message, name, ()):
            free_meshes(each)


# Writing


def write_scene(scene: PlanningScene, components: Any, message: Any, types: Any) -> None:
    """Fill a PlanningScene `message` with the PlanningSceneComponents asked for. `types` is moveit_msgs.msg."""

    def is_wanted(component: int) -> bool:
        return components.components == 0 or bool(components.components & component)

    has_geometry = is_wanted(components.WORLD_OBJECT_GEOMETRY)
    if has_geometry or is_wanted(components.WORLD_OBJECT_NAMES):
        for name, placed in scene.world.items():
            entry = types.CollisionObject(id=name)
            if has_geometry:
                _write_object(placed, entry)
            message.world.collision_objects.append(entry)
    if is_wanted(components.ROBOT_STATE_ATTACHED_OBJECTS):
        for name, held in scene.attached.items():
            entry = types.AttachedCollisionObject(link_name=held.link, touch_links=list(held.touch_links))
            entry.object.id = name
            _write_object(held, entry.object)
            message.robot_state.attached_collision_objects.append(entry)
    if is_wanted(components.ALLOWED_COLLISION_MATRIX):
        pairs, defaults, listed = scene.allowed
        matrix = message.allowed_collision_matrix
        matrix.entry_names = sorted(listed)
        for name in matrix.entry_names:
            row = [(name, other) in pairs or (other, name) in pairs for other in matrix.entry_names]
            matrix.entry_values.append(types.AllowedCollisionEntry(enabled=row))
        matrix.default_entry_names = sorted(defaults)
        matrix.default_entry_values = [True] * len(defaults)


def _write_object(placed: SceneObject, message: Any) -> None:
    message.header.frame_id = placed.link or WORLD
    fill_pose(message.pose, placed.pose)
    message.subframe_names = list(placed.subframes)
    message.subframe_poses = [_pose_message(pose) for pose in placed.subframes.values()]
    for shape, pose in zip(placed.shapes, placed.shape_poses, strict=True):
        if isinstance(shape, object_shapes.Plane):
            message.planes.append(Plane(coef=list(shape.coefficients)))
            message.plane_poses.append(_pose_message(pose))
        elif type(shape) is object_shapes.Mesh:
            triangles = [MeshTriangle(vertex_indices=face) for face in shape.faces.astype(np.uint32)]
            message.meshes.append(Mesh(triangles=triangles, vertices=[to_point(point) for point in shape.vertices]))
            message.mesh_poses.append(_pose_message(pose))
        else:
            message.primitives.append(_primitive_message(shape))
            message.primitive_poses.append(_pose_message(pose))


def _primitive_message(shape: Any) -> SolidPrimitive:
    if isinstance(shape, object_shapes.Prism):
        solid = SolidPrimitive(type=SolidPrimitive.PRISM, dimensions=[shape.height])
        solid.polygon.points = [Point32(x=x, y=y) for x, y in shape.polygon.tolist()]
        return solid
    (code,) = (code for code, kind in _SOLIDS.items() if type(shape) is kind)
    is_box = code == SolidPrimitive.BOX
    dimensions: Sequence[float] = shape.size if is_box else [getattr(shape, name) for name in _DIMENSIONS[code]]
    return SolidPrimitive(type=code, dimensions=list(dimensions))


def _pose_message(pose: np.ndarray) -> Pose:
    message = Pose()
    fill_pose(message, pose)
    return message
