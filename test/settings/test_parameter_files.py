"""Parameter files, names and dumps, through `config` and through ROS itself."""

import contextlib

import pytest
import yaml
from support import SEVEN

from ur5e_ik import ConfigError
from ur5e_ik.motion.program import load_program
from ur5e_ik.scene.plausibility import warnings_about
from ur5e_ik.scene.workcell import Workcell
from ur5e_ik.settings import Settings, load_config

BALL = "[0.5, 0.5, 0.5, 0.05]"
ODD_NAMES = ["1.1", "1.10", "010", "8", "yes", "true", "no", "n", "null", "~", "1e3", "2024-01-02", "1:30", "0x1F"]


def sections(*keys):
    """Each section leaves a sphere named for its place in the file, and all compete for `rate`."""
    return "".join(
        f"{key}:\n  ros__parameters: {{rate: {10 + index}, keep_out_spheres.s{index}: {BALL}}}\n"
        for index, key in enumerate(keys)
    )


@pytest.fixture
def write(tmp_path):
    def write(text, name="cell.yaml"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return write


@pytest.fixture
def start(ros):
    """Makes the controller's node alone, with these ROS arguments; gives it and its settings."""
    from ur5e_ik.ros.arguments import respelt_arguments
    from ur5e_ik.ros.node.parameters import NodeWithReasons, read_settings

    with contextlib.ExitStack() as nodes:

        def start(*words):
            with respelt_arguments(["--ros-args", *words]) as arguments:
                node = NodeWithReasons(
                    "ur5e_ik",
                    cli_args=arguments,
                    start_parameter_services=False,
                    enable_rosout=False,
                    allow_undeclared_parameters=True,
                    automatically_declare_parameters_from_overrides=True,
                )
            nodes.callback(node.destroy_node)
            return node, read_settings(node, words)

        yield start


def serve(node, settings):
    """Gives a function that sets a parameter, and a list whose last item is the cell in force."""
    from rclpy.parameter import Parameter

    from ur5e_ik.ros.node.parameters import serve_parameters

    cells = [Workcell.from_settings(settings)]

    def apply(changed):
        cells.append(cells[-1].updated(changed))
        return cells[-1]

    serve_parameters(node, settings, apply)
    return lambda name, value: node.set_parameters_atomically([Parameter(name, value=value)]), cells


def dump(node):
    """As `ros2 param dump` writes it."""
    tree = {}
    for name, parameter in node.get_parameters_by_prefix("").items():
        *groups, last = name.split(".")
        branch = tree
        for group in groups:
            branch = branch.setdefault(group, {})
        branch[last] = parameter.value
    tree["qos_overrides"] = {"/tf": {"publisher": {"depth": 100}}}
    return yaml.safe_dump({node.get_fully_qualified_name(): {"ros__parameters": tree}})


@pytest.mark.parametrize(
    ("node", "text"),
    [
        ("/left/ur5e_ik", sections("/left/ur5e_ik", "/right/ur5e_ik", "/ur5e_ik", "/left/left/ur5e_ik", "/right/**")),
        ("/left/ur5e_ik", sections("/**", "/right/ur5e_ik")),
        ("/left/ur5e_ik", sections("left/ur5e_ik", "/*/ur5e_ik", "/left/*", "/*/*/*", "/**/left/**", "/left", "/**")),
        ("/a/b/ur5e_ik", sections("/**/ur5e_ik", "/*/ur5e_ik", "/a/**", "/a/*", "/b/**", "/a/**/b/ur5e_ik")),
        ("/ur5e_ik", sections("/*", "ur5e_ik", "/**/ur5e_ik", "/*/ur5e_ik", "/left/ur5e_ik")),
        ("/left/arm", sections("/left/arm", "/left/ur5e_ik", "/right/arm")),
        (
            "/left/ur5e_ik",
            "/**: {ros__parameters: {rate: 20}}\n" + sections("/left/ur5e_ik", "/**").replace("rate: 11,", ""),
        ),
        (
            "/left/ur5e_ik",
            "left: {ur5e_ik: {ros__parameters: {rate: 20}}}\n/right: {ur5e_ik: {ros__parameters: {rate: 30}}}",
        ),
    ],
)
def test_config_takes_the_sections_that_ros_takes(start, write, node, text):
    namespace, _, name = node.rpartition("/")
    remaps = ("-r", f"__ns:={namespace or '/'}", "-r", f"__node:={name}")
    _, by_ros = start(*remaps, "--params-file", write(text))
    _, by_config = start(*remaps, "-p", f"config:={write(text)}")
    assert by_config == by_ros != Settings()
    assert by_config.file_warnings == ()


@pytest.mark.parametrize(
    ("keys", "namespace", "taken", "warning"),
    [
        (["ur5e_ik"], "/left", {"s0"}, "no section for /left/ur5e_ik"),
        (["/**", "ur5e_ik", "/right/ur5e_ik"], "/left", {"s0", "s1"}, "/**/ur5e_ik"),
        (["/right/ur5e_ik"], "/left", {"s0"}, "takes /right/ur5e_ik"),
        (["ur5e_ik", "/left/ur5e_ik"], "/left", {"s1"}, "does not apply"),
        (["/**", "/left/ur5e_ik"], "/", {"s0"}, "namespace missing"),
        (["/left/ur5e_ik", "/right/ur5e_ik"], None, {"s0", "s1"}, "several nodes"),
    ],
)
def test_a_file_that_fits_only_without_its_namespaces_loads_with_a_warning(write, keys, namespace, taken, warning):
    settings = load_config(write(sections(*keys)), namespace=namespace)
    assert set(settings.keep_out_spheres) == taken
    (said,) = settings.file_warnings
    assert warning in said


def test_ros_passing_over_a_file_is_reported(start, write):
    _, settings = start("-r", "__ns:=/left", "--params-file", write(sections("ur5e_ik")))
    assert "nothing in it applies to /left/ur5e_ik" in settings.file_warnings[0]


@pytest.mark.parametrize("base_remains", [True, False])
def test_a_dump_gives_the_same_cell_either_way(start, write, tmp_path, monkeypatch, base_remains):
    monkeypatch.chdir(tmp_path)
    write(SEVEN.read_text(), "seven.urdf")
    write(f"urdf: seven.urdf\nkeep_out_planes.floor: false\nkeep_out_spheres: {{a: {BALL}, b: {BALL}}}")
    node, settings = start("-r", "__ns:=/left", "-p", "config:=cell.yaml")
    set_parameter, cells = serve(node, settings)
    changes = [("a", False), ("b", None), ("c", BALL), ("c", False), ("1.10", BALL)]
    assert all(set_parameter(f"keep_out_spheres.{name}", value).successful for name, value in changes)
    assert set_parameter("allowed_contacts.1.10", "[]").successful
    (tmp_path / "saved").mkdir()
    monkeypatch.chdir(tmp_path / "saved")
    saved = write(dump(node), "saved/dump.yaml")
    if not base_remains:
        (tmp_path / "cell.yaml").unlink()
    for words in (("--params-file", saved), ("-p", f"config:={saved}")):
        _, again = start("-r", "__ns:=/left", *words)
        assert again == cells[-1].settings
        assert len(warnings_about(Workcell.from_settings(again))) == (0 if base_remains else 1)


def test_a_file_overrides_the_one_that_it_names(write):
    assert load_config(write("config: lab\nrate: 60")) == load_config("lab").updated({"rate": 60}, "")
    assert load_config(write("config: cell.yaml\nrate: 60")).rate == 60
    with pytest.raises(ConfigError, match=r"cell.yaml: config: walls.yaml: is neither"):
        load_config(write("config: walls.yaml"))


def test_empty_lists_and_leading_zeros_get_through_ros(start, write):
    text = "/**:\n  ros__parameters:\n    whole_body_planes: []\n    keep_out_boxes: {}\n    rate: 0100\n"
    assert start("--params-file", write(text), "-p", "initial_joints:=[]")[1] == Settings(rate=100.0)


def test_use_sim_time_in_the_file_takes_effect_unless_overridden(start, write):
    config = f"config:={write('use_sim_time: true')}"
    assert start("-p", config)[0].get_clock().ros_time_is_active
    assert not start("-p", config, "-p", "use_sim_time:=false")[0].get_clock().ros_time_is_active


def test_names_are_text(start, write):
    listed = ", ".join(ODD_NAMES)
    planes = ", ".join(f"'{name}': [1, 0, 0, -1]" if ":" in name else f"{name}: [1, 0, 0, -1]" for name in ODD_NAMES)
    lines = [f"keep_out_planes: {{{planes}}}", f"whole_body_planes: [{listed}]", "allowed_contacts: {010: 1.10}"]
    path = write("/**:\n  ros__parameters:\n" + "".join(f"    {line}\n" for line in lines))
    for settings in (load_config(path), start("--params-file", path)[1]):
        assert list(settings.keep_out_planes) == ["floor", *ODD_NAMES]
        assert list(settings.whole_body_planes) == ODD_NAMES
        assert settings.allowed_contacts == {"010": ("1.10",)}
        assert warnings_about(Workcell.from_settings(settings)) == []
    assert start("-p", "tip_link:=1.10")[1].tip_link == "1.10"
    program = "".join(f"- move_l: {{position: [0, 0, 0], frame: {name}}}\n" for name in ODD_NAMES)
    assert [move.frame for move in load_program(write(program))] == ODD_NAMES


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        ([f"keep_out_spheres.a: {BALL}", f"keep_out_spheres: {{a: {BALL}}}"], "keep_out_spheres.a: it is given twice"),
        (["keep_out_planes: {flor: false}"], "did you mean 'floor'"),
        (["keep_out_boxes: {floor: no}"], "did you mean 'keep_out_planes.floor'"),
        (["keep_out_boxes.wall: [1, -0,2, 0,5, 1,2, 0, 1]"], "-0,2 counts as two numbers; if that is a decimal comma"),
        (["keep_out_boxes.wall: [0,5, 0,2, 0,3, 1, 1, 1]"], "0,5 counts as two numbers"),
    ],
)
def test_slips_in_writing_are_reported_either_way(start, write, lines, warning):
    path = write("/**:\n  ros__parameters:\n" + "".join(f"    {line}\n" for line in lines))
    for settings in (load_config(path), start("--params-file", path)[1]):
        (said,) = warnings_about(Workcell.from_settings(settings))
        assert warning in said


def test_a_live_change_gives_its_warnings_as_the_reason_and_logs_the_new_ones(start, monkeypatch):
    logged = []
    monkeypatch.setattr("ur5e_ik.ros.node.parameters.log_warnings", lambda _, warnings: logged.extend(warnings))
    set_parameter, _ = serve(*start("-p", "max_tcp_speed:=250"))

    def reason(name, value):
        result = set_parameter(name, value)
        assert result.successful
        return result.reason

    assert reason("keep_out_spheres.ball", BALL) == ""
    assert "did you mean 'floor'" in reason("keep_out_planes.flor", False)
    assert [reason("keep_out_planes.floor", False) for _ in range(2)] == ["", ""]
    for x in (3.0, 3.1):
        assert "never reach" in reason("keep_out_spheres.ball", [x, 0.0, 0.0, 0.1])
    assert "decimal comma" in reason("keep_out_boxes.wall", [1, 0, 2, 0, 5, 1, 2, 0, 1])
    assert [line.split()[0] for line in logged] == [
        "keep_out_planes.flor",
        "keep_out_spheres.ball",
        "keep_out_boxes.wall",
    ]


def test_the_controller_and_the_simulator_take_their_own_section_and_xacro_arguments(peer, write):
    from sensor_msgs.msg import JointState

    xacro = SEVEN.read_text().replace("<robot ", '<robot xmlns:xacro="x" ').replace("tool0", "$(arg tip)")
    write(xacro, "arm.xacro")
    own = {"urdf": "arm.xacro", "initial_joints": [0.25] * 7, "max_tcp_speed": 250, "joint_states_topic": "~/joints"}
    other = {"initial_joints": [0.5] * 7}
    nodes = {f"{peer.namespace}/ur5e_ik": {"ros__parameters": own}, "/z/ur5e_ik": {"ros__parameters": other}}
    words = ("--config", write(yaml.safe_dump(nodes)), "--xacro-args", "tip:=tool0")
    started = {"ur5e_ik": peer.run("controller", *words), "ur5e_sim": peer.run("sim", *words)}
    for name, process in started.items():
        states = peer.listen(JointState, f"{name}/joints")
        assert list(peer.until(lambda states=states: states)[0].position) == [0.25] * 7
        assert "max_tcp_speed is 250.0: it looks like millimetres" in process.log.read_text()
    assert "did you mean 'floor'" in peer.set("keep_out_planes.flor", False).reason
