"""The viewer in a real browser. Set SCREENSHOTS to a folder to keep what it showed."""

import io
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from support import H, distance

pytest.importorskip("viser", reason="the view extra is not installed")

pytestmark = pytest.mark.alone

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def page():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, "--enable-unsafe-swiftshader"])
        opened = browser.new_page(viewport={"width": 1000, "height": 620})
        opened.set_default_timeout(60_000)
        yield opened
        browser.close()


def address(peer, process):
    return peer.until(lambda: re.search(r"http://\S+", process.log.read_text()))[0]


def picture(page, name):
    from PIL import Image

    taken = page.screenshot()
    if folder := os.environ.get("SCREENSHOTS"):
        Path(folder, f"{name}.png").write_bytes(taken)
    return np.array(Image.open(io.BytesIO(taken)).convert("RGB")).astype(int)


def drag_the_handle(page, peer, name):
    """By its pure red parts, which lie on its x axis."""

    def red():
        pixels = picture(page, name)[:, :650]
        rows, columns = np.nonzero((pixels[..., 0] > 200) & (pixels[..., 1] < 70) & (pixels[..., 2] < 130))
        return len(rows) > 20 and (rows, columns)

    rows, columns = peer.until(red, 60)
    middle = np.argmin(np.hypot(rows - np.median(rows), columns - np.median(columns)))
    page.mouse.move(x := int(columns[middle]), y := int(rows[middle]))
    page.mouse.down()
    page.mouse.move(x - 40, y + 15, steps=4)
    page.mouse.up()


def test_the_arm_is_shown_and_moves_only_when_the_user_acts(peer, page):
    from geometry_msgs.msg import PoseStamped

    setpoints = peer.start("--view", depth=1).listen(PoseStamped, "setpoint_pose")
    url = address(peer, peer.process)
    assert url.startswith("http://127.0.0.1:")
    page.goto(url)
    page.get_by_text("waiting for a setpoint or a goal").wait_for()
    peer.wait(1)
    peer.catch_up()
    assert setpoints == []
    assert peer.q == pytest.approx(H)
    stop = page.get_by_role("button", name="Stop")
    place = stop.bounding_box()

    drag_the_handle(page, peer, "start")
    peer.until(lambda: setpoints and abs(peer.q - H).max() > 0.02)
    page.get_by_text("at the setpoint").wait_for()
    page.get_by_role("button", name="Home").click()
    peer.until(lambda: abs(peer.q - H).max() < 1e-9)
    page.get_by_text("arrived").wait_for()
    assert stop.bounding_box() == place  # a control that moves with the words loses clicks

    page.get_by_role("checkbox").uncheck()
    for label in ("MoveL to the handle", "MoveJ to the handle"):
        peer.wait(0.5)
        peer.catch_up()
        before, count = peer.tool, len(setpoints)
        drag_the_handle(page, peer, "moved")
        peer.wait(0.5)
        peer.catch_up()
        assert (distance(peer.tool, before), len(setpoints)) == (0, count)
        page.get_by_role("button", name=label).click()
        peer.until(lambda before=before: abs(peer.tool - before).max() > 0.01 and peer.status.state == "idle")

    assert peer.set("speed_override", 0.0).successful
    page.get_by_role("button", name="Home").click()
    page.get_by_text("speed override is 0").wait_for()
    stop.click()
    page.get_by_text("stopped on request").wait_for()

    name = "<img src=x onerror=alert(1)>"
    assert peer.set(f"keep_out_spheres.{name}", [0.0, 0.0, 0.2, 0.1]).successful
    page.get_by_text(name).wait_for()
    assert page.locator("img[src=x]").count() == 0
    assert stop.bounding_box() == place
    picture(page, "obstacle")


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


def test_the_hopper_chases_its_handle(peer, page):
    pytest.importorskip("casadi", reason="the hopper extra is not installed")
    page.goto(address(peer, peer.spawn(sys.executable, "-m", "ur5e_ik", "demo", "hopper", "--terrain", "flat")))
    at_target = page.get_by_text(re.compile(r"^0\.[01] m from the target"))
    at_target.wait_for()
    drag_the_handle(page, peer, "hopper")
    page.get_by_text(re.compile(r"^0\.[2-9] m from the target")).wait_for()
    at_target.wait_for()
