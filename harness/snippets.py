"""Runs the code blocks of a page of the manual in order, as a reader would. docs/contributing.md has the rules."""

import contextlib
import doctest
import io
import re
import shlex
import signal
import subprocess
import sys
from typing import NamedTuple

import yaml
from support import IIWA, ROOT, UR5E, H

import ur5e_ik
from ur5e_ik.cli.arguments import parse
from ur5e_ik.cli.main import main

# What a block that is not run may say that it needs, in a first line such as "# Needs a real robot."
NEEDS = ("a real robot", "a full ROS 2 installation", "a person at the controls", "LeRobot", "a few minutes")
PATIENCE = 30  # s for a node to start
_FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.S | re.M)
_FILE_NAME = re.compile(r"# ([\w.]+\.(?:py|yaml))\n")
_NODES = ("controller", "sim")
_LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_FURNITURE = """
<link name="{name}"><collision><geometry><box size="0.1 0.1 0.1"/></geometry></collision></link>
<joint name="{name}" type="fixed"><parent link="base_link"/><child link="{name}"/><origin xyz="{x} 0 0"/></joint>
"""
_DOOR = """solid door
facet normal 0 1 0
outer loop
vertex 0 0 0
vertex 0 0 800
vertex 400 0 0
endloop
endfacet
endsolid door
"""


class Snippet(NamedTuple):
    line: int
    language: str
    code: str
    output: str | None  # the text block right below it

    @property
    def needs(self):
        found = re.match(r"# Needs (.*)\.\n", self.code)
        return found and found[1]

    @property
    def commands(self):
        """The words of each line of a shell block. `make run` is the controller, here without its viewer."""
        lines = self.code.replace("\\\n", "").splitlines() if self.language == "sh" else []
        commands = [words for line in lines if (words := shlex.split(line, comments=True))]
        for words in commands:
            if words[:2] == ["make", "run"]:
                words[:] = ["ur5e_ik", "controller", *shlex.split("".join(words[2:]).removeprefix("ARGS="))]
        return [[word for word in words if word != "--view"] for words in commands]

    @property
    def subcommands(self):
        return [words[1:] for words in self.commands if words[0] == "ur5e_ik"]

    @property
    def nodes(self):
        return [words for words in self.subcommands if words[0] in _NODES]

    @property
    def is_client(self):
        """Whether it talks to a node."""
        connects = re.search(r"^[^#\n]*\b(connect\(|rclpy)", self.code, re.M) is not None
        return connects or any(parse(words).needs_ros for words in self.subcommands if words[0] not in _NODES)


def snippets_of(page):
    text = page.read_text()
    found = [Snippet(text.count("\n", 0, each.start()) + 1, *each.groups()) for each in _FENCE.finditer(text)]
    return [snippet for snippet in found if snippet.language not in ("text", "math")]


class Reader:
    """Follows one page in an empty folder. Its Python blocks share their variables, which are `names`."""

    def __init__(self, folder, monkeypatch, shared_peer):
        """`shared_peer()` gives a peer that has the default controller running."""
        self.names = {"__name__": "__main__"}
        self._folder = folder
        self._monkeypatch = monkeypatch
        self._shared_peer = shared_peer
        self._peer = None
        self._own_nodes = contextlib.ExitStack()
        self._recorders = {}  # by the file that each writes
        _add_readers_files(folder)
        monkeypatch.chdir(folder)

    def follow(self, page):
        """Returns the differences between the output that the page shows and the real one."""
        differences = []
        for snippet in snippets_of(page):
            place = f"{page.name}:{snippet.line}"
            printed = io.StringIO()
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                self._run(snippet, place)
            if snippet.output is None or snippet.needs:
                continue
            if not doctest.OutputChecker().check_output(snippet.output, _if_not_busy(printed.getvalue()), _LOOSELY):
                differences.append(f"{place} shows\n{snippet.output}but prints\n{printed.getvalue()}")
        return differences

    def close(self):
        self._own_nodes.close()

    def _run(self, snippet, place):
        file_name = _FILE_NAME.match(snippet.code)
        if file_name:
            (self._folder / file_name[1]).write_text(snippet.code)
        if snippet.needs:
            _check_syntax(snippet, place)
        elif snippet.language == "yaml":
            self._check_yaml(snippet, file_name, place)
        elif snippet.language == "python":
            if not file_name:  # a script runs when the page says so
                self._find_nodes(snippet)
                exec(compile("\n" * snippet.line + snippet.code, place, "exec"), self.names)
        else:
            assert snippet.language == "sh", f"{place}: nothing runs a block of '{snippet.language}'"
            self._find_nodes(snippet)
            for words in snippet.commands:
                self._run_command(words, snippet, place)

    def _check_yaml(self, snippet, file_name, place):
        """A named file is for the page's commands to use. Any other must be a sound configuration or program."""
        assert yaml.safe_load(snippet.code)
        if not file_name:
            (self._folder / "shown.yaml").write_text(snippet.code)
            code, output = _main("check", "shown.yaml")
            assert code == 0 and "warning" not in output, f"{place}: {output}"

    def _find_nodes(self, snippet):
        """Start the nodes that the block names. A page that names none, or the default one, shares that."""
        nodes = snippet.nodes
        if nodes and nodes != [["controller"]]:
            self._start(nodes)
            return
        if nodes:
            self._shared_peer()
            self._peer = None
        if snippet.is_client and self._peer is None:
            self._use(self._shared_peer())
            with ur5e_ik.connect(timeout=PATIENCE) as arm:
                arm.move_j(joints=H, speed=3, acceleration=5)

    def _start(self, nodes):
        from peer import Peer

        self._own_nodes.close()
        self._use(self._own_nodes.enter_context(contextlib.closing(Peer(self._folder))))
        for words in nodes:
            self._peer.run(*words)
        if any(words[0] == "controller" for words in nodes):
            self._peer.watch()
            self._peer.until(lambda: self._peer.status.state == "idle")
        else:
            self._peer.until(lambda: self._peer.node.count_publishers("joint_states"))

    def _use(self, peer):
        self._peer = peer
        self._monkeypatch.setattr(sys, "argv", ["page", "--ros-args", "-r", f"__ns:={peer.namespace}"])

    def _run_command(self, words, snippet, place):
        for file in self._recorders.keys() & set(words):  # the reader has pressed Ctrl-C by now
            recorder = self._recorders.pop(file)
            recorder.send_signal(signal.SIGINT)
            assert self._peer.finish(recorder)[0] == 0
        match words:
            case ["ur5e_ik", "controller" | "sim", *_]:
                pass  # they have been started
            case ["ur5e_ik", "view", *options]:  # it serves until Ctrl-C, and test/viewer has the browser for it
                parse(["view", *options])
            case ["ur5e_ik", "record", file, *options]:
                self._recorders[file] = self._peer.run("record", self._folder / file, *options)
                self._peer.until(lambda: (self._folder / file).exists() and (self._folder / file).stat().st_size)
            case ["ur5e_ik", *arguments]:
                code, output = _main(*arguments)
                print(output, end="")
                is_error_shown = re.search("^ur5e_ik: ", snippet.output or "", re.M)
                assert code == 0 or is_error_shown, f"{place}: {shlex.join(words)}\n{output}"
            case ["python3", script]:
                code, output = self._peer.finish(self._peer.script(self._folder / script))
                print(output, end="")
                assert code == 0, f"{place}: {output}"
            case ["make", target]:  # these build and run the very tests, so only the target is looked up
                subprocess.run(["make", "--dry-run", target], cwd=ROOT, check=True, capture_output=True)
            case ["source", "build/wheels/setup.bash"]:
                pass  # as make has done for the tests
            case _:
                raise AssertionError(f"{place}: cannot run '{shlex.join(words)}'; say what it needs")


def _add_readers_files(folder):
    """The examples, and stand-ins for the files that the pages take the reader to have."""
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "iiwa.urdf").symlink_to(IIWA)
    furniture = "".join(
        _FURNITURE.format(name=name, x=x) for name, x in (("table", 0.7), ("wall", -0.6), ("monitor", -0.9))
    )
    (folder / "cell.urdf").write_text(UR5E.read_text().replace("</robot>", f"{furniture}</robot>"))
    (folder / "cad").mkdir()
    (folder / "cad" / "door.stl").write_text(_DOOR)


def _if_not_busy(output):
    """The output without what the status says of late ticks, which the tests beside this one may cause."""
    return re.sub(r"; ticks are late.*", "", output).replace("late_ticks", "none")


def _main(*arguments):
    """The exit code and the output of `ur5e_ik`, which runs in this process to save its start-up."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        code = main(arguments)
    return code, printed.getvalue()


def _check_syntax(snippet, place):
    assert snippet.needs in NEEDS, f"{place}: a block may need one of {NEEDS}"
    if snippet.language == "python":
        compile(snippet.code, place, "exec")
    for words in snippet.subcommands:
        parse(words)
