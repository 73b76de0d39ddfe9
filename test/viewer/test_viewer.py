"""The viewer in a real browser. Set SCREENSHOTS to a folder to keep what it showed."""

import io
import os
import re
import signal
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from browser import CHROMIUM, ROUGH, chromium, new_page
from support import distance

from ur5e_ik import Controller
from ur5e_ik.planning import load_program

pytest.importorskip("viser", reason="the view extra is not installed")

pytestmark = pytest.mark.alone


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    opened = new_page(browser)
    yield opened
    opened.close()


def address(peer, process):
    return peer.until(lambda: re.search(r"http://\S+", process.log.read_text()), 60)[0]


def picture(page, name):
    from PIL import Image

    page.evaluate("window.wantsFrame = true")
    page.wait_for_function("!window.wantsFrame", polling=50)
    taken = page.screenshot()
    if folder := os.environ.get("SCREENSHOTS"):
        Path(folder, f"{name}.png").write_bytes(taken)
    return np.array(Image.open(io.BytesIO(taken)).convert("RGB")).astype(int)


def drag_the_handle(page, peer, name):
    """By its pure red parts, which lie on its x axis."""

    def red():
        pixels = picture(page, name)[:520, :630]  # without the panel and the legend
        rows, columns = np.nonzero((pixels[..., 0] > 200) & (pixels[..., 1] < 70) & (pixels[..., 2] < 130))
        return len(rows) > 20 and (rows, columns)

    rows, columns = peer.until(red, 60)
    middle = np.argmin(np.hypot(rows - np.median(rows), columns - np.median(columns)))
    page.mouse.move(x := int(columns[middle]), y := int(rows[middle]))
    page.mouse.down()
    page.mouse.move(x - 40, y + 15, steps=4)
    page.mouse.up()


def button(page, label):
    return page.get_by_role("button", name=label, exact=True)


def field(page, label):
    """viser does not tie every label to its input."""
    return page.locator(f"xpath=//label[.='{label}']/../../..//input[not(@type='hidden')]")


def press(page, label):
    """Without the wait for a steady picture that a real click makes, which takes several slow frames."""
    page.wait_for_function("button => !button.disabled", arg=button(page, label).element_handle(), polling=50)
    button(page, label).dispatch_event("click")


def said(page, tone, text):
    page.locator(f".pendant-{tone}", has_text=text).wait_for(state="attached")


def test_a_cell_is_set_up_and_a_job_is_taught_on_the_simulator(peer, page, tmp_path):
    import trimesh
    from geometry_msgs.msg import PoseStamped

    peer.run("sim")
    # A browser that draws in software may hold up both processes for longer than a robot may be silent.
    peer.start("--view", "--port", "8392", output="stream_controller", feedback_timeout=5.0, depth=1)
    setpoints = peer.listen(PoseStamped, "setpoint_pose")
    url = address(peer, peer.process)
    assert url.startswith("http://127.0.0.1:839")
    page.goto(url + ROUGH)
    said(page, "advice", "Moving is off")
    assert "491.9" in page.get_by_label("Tool pose").inner_text()
    place = button(page, "Stop (Esc)").bounding_box()
    assert page.title() == "ur5e_ik pendant"

    # It hides the tool from the camera, and must not keep the pointer from the handle.
    assert peer.set("keep_out_boxes.screen", [0.85, -0.1, 0.55, 0.02, 0.7, 0.7]).successful
    drag_the_handle(page, peer, "start")
    said(page, "remark", "Within reach")
    press(page, "MoveL")
    said(page, "refusal", "Moving is off")
    peer.catch_up()
    assert (setpoints, distance(peer.tool, Controller().tool_pose) < 1e-6) == ([], True)
    page.get_by_label("Allow moving").dispatch_event("click")
    said(page, "advice", "to go there")
    press(page, "MoveL")
    said(page, "success", "Arrived at the target")
    peer.catch_up()
    taught = peer.tool
    assert abs(taught - Controller().tool_pose).max() > 0.01

    press(page, "Program")
    name = "<img src=x onerror=alert(1)>"
    field(page, "Point name").fill(name)
    press(page, "Teach at the arm")
    said(page, "success", name)
    press(page, "Add the step")
    said(page, "steps", name)
    assert page.locator("img[src=x]").count() == 0

    # The page goes away in the middle of a jog.
    press(page, "Jog")
    button(page, "Z +").dispatch_event("pointerdown", {"button": 0})
    peer.until(lambda: peer.tool[2, 3] > taught[2, 3] + 0.02)
    page.reload()
    press(page, "Program")
    said(page, "steps", name)
    said(page, "status", "idle")
    press(page, "Play")
    said(page, "refusal", "Moving is off")
    page.get_by_label("Allow moving").dispatch_event("click")
    page.locator(".pendant-refusal").wait_for(state="detached")

    # Esc stops it, even from within an input, and so does a fault. It resumes after each.
    assert peer.set("speed_override", 0.0).successful
    press(page, "Play")
    said(page, "status", "speed override is 0")
    field(page, "Point name").press("Escape")
    said(page, "neutral", "Stopped")
    press(page, "Resume")
    said(page, "status", "speed override is 0")
    assert peer.set("safety_mode", 3, "ur5e_sim").successful
    said(page, "refusal", "protective stop")
    button(page, "Save the program").evaluate("last => last.scrollIntoView()")
    assert button(page, "Stop (Esc)").bounding_box() == pytest.approx(place, abs=3)  # whatever is said or scrolled
    assert peer.set("safety_mode", 1, "ur5e_sim").successful
    assert peer.set("paused", False, "ur5e_sim").successful
    field(page, "Speed, %").fill("100")
    said(page, "status", "ready again")
    press(page, "Resume")
    said(page, "success", "Finished")
    peer.catch_up()
    assert distance(peer.tool, taught) < 0.002
    press(page, "Save the program")
    said(page, "success", "ur5e_ik run")
    assert distance(load_program(tmp_path / "program.yaml")[0].target, taught) < 0.002

    press(page, "Cell")
    brick = trimesh.creation.box([0.1, 0.1, 0.1]).export(file_type="stl")
    page.locator("input[type=file]").set_input_files({"name": "brick.stl", "mimeType": "", "buffer": brick})
    said(page, "success", "brick_1")
    press(page, "Save the cell")
    said(page, "success", "--config")
    assert list(Controller(tmp_path / "cell.yaml").workcell.settings.keep_out_meshes) == ["brick_1"]

    peer.process.kill()
    said(page, "status", "The controller is gone")
    peer.until(lambda: not is_listening(url))


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) == 0


def test_several_arms_keep_their_own_controls_and_share_stop(peer, page):
    from peer import LATCHED
    from ur5e_ik.msg import Status

    command = [sys.executable, "-m", "ur5e_ik"]
    left, right = (f"{peer.namespace}/{name}" for name in ("left", "right"))
    controllers = [peer.spawn(*command, "controller", "--ros-args", "-r", f"__ns:={name}") for name in (left, right)]
    statuses = {name: peer.listen(Status, f"{name}/status", LATCHED) for name in ("left", "right")}
    page.goto(address(peer, peer.spawn(*command, "view", left, right, "--port", "8395")))
    assert peer.set("speed_override", 50.0, "right/ur5e_ik").successful
    press(page, right[1:])
    peer.until(lambda: field(page, "Speed, %").input_value() == "50")
    press(page, "Jog")
    button(page, "Z +").dispatch_event("pointerdown", {"button": 0})
    peer.until(lambda: "tracking" in {status.state for status in statuses["right"]})
    assert {status.state for status in statuses["left"]} <= {"idle"}
    button(page, "Stop (Esc)").dispatch_event("pointerdown")
    page.locator(".pendant-neutral", has_text="Stopped").nth(1).wait_for(state="attached")
    button(page, "Z +").dispatch_event("pointerup")

    controllers[1].send_signal(signal.SIGINT)
    said(page, "status", "The controller is gone")
    press(page, left[1:])
    press(page, "Home")
    said(page, "success", "Arrived at home")


def test_it_runs_without_a_controller_and_refuses_other_pages(peer):
    from websockets.exceptions import InvalidStatus
    from websockets.sync.client import connect

    viewer = peer.run("view", "--port", "8391")
    url = address(peer, viewer)
    with pytest.raises(InvalidStatus, match="403"):
        connect(url.replace("http", "ws"), origin="http://elsewhere.invalid", proxy=None)
    connect(url.replace("http", "ws"), origin=url, proxy=None).close()
    viewer.send_signal(signal.SIGINT)
    assert peer.finish(viewer)[0] == 0


def test_the_server_takes_no_upload_over_its_limit(peer):
    import msgspec
    import viser
    from websockets.sync.client import connect

    from ur5e_ik.viewer.server import serving

    with serving("127.0.0.1", 8397, max_upload=10) as server:
        uploads = {size: server.gui.add_upload_button("Upload") for size in (11, 10)}
        host = f"127.0.0.1:{server.get_port()}"
        protocol = f"viser-v{viser.__version__}"
        with connect(f"ws://{host}", origin=f"http://{host}", subprotocols=[protocol], proxy=None) as page:
            for size, upload in uploads.items():
                names = {"source_component_uuid": upload._impl.uuid, "transfer_uuid": str(size)}
                start = {"filename": "a.stl", "mime_type": "", "part_count": 1, "size_bytes": size}
                part = {"part_index": 0, "content": bytes(size)}
                page.send(msgspec.msgpack.encode({"type": "FileTransferStartUpload", **names, **start}))
                page.send(msgspec.msgpack.encode({"type": "FileTransferPart", **names, **part}))
            peer.until(lambda: uploads[10].value.content)
        assert uploads[11].value.content == b""


def test_options_of_the_page_are_checked(ros, tmp_path, capsys):
    from ur5e_ik.cli.main import main

    assert main(["controller", "--port", "8398"]) == 1
    assert "go with --view" in capsys.readouterr().err
    assert main(["view", "--folder", str(tmp_path / "missing")]) == 1
    assert "is not a folder" in capsys.readouterr().err


def test_the_hopper_chases_its_handle(peer, page):
    pytest.importorskip("casadi", reason="the hopper extra is not installed")
    page.goto(address(peer, peer.spawn(sys.executable, "-m", "ur5e_ik", "demo", "hopper", "--terrain", "flat")) + ROUGH)
    at_target = page.get_by_text(re.compile(r"^0\.[01] m from the target"))
    at_target.wait_for()
    drag_the_handle(page, peer, "hopper")
    page.get_by_text(re.compile(r"^0\.[2-9] m from the target")).wait_for()
    at_target.wait_for()
