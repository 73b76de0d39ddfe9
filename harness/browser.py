"""Chromium for the pendant's page, in tests and benchmarks."""

import contextlib
import shutil

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
ROUGH = "?fixedDpr=0.4"  # the scene at a low resolution
# A frame of the scene takes software up to seconds, so one is drawn only for a picture. Picking needs no frames.
DRAW_ON_REQUEST = """
for (const name of ["clear", "blitFramebuffer", "drawArrays", "drawElements",
                    "drawArraysInstanced", "drawElementsInstanced"]) {
  const draw = WebGL2RenderingContext.prototype[name];
  WebGL2RenderingContext.prototype[name] = function (...values) {
    if (!window.wantsFrame) return;
    draw.apply(this, values);
    setTimeout(() => { window.wantsFrame = false; });
  };
}"""


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, "--enable-unsafe-swiftshader"])
        yield browser
        browser.close()


def new_page(browser):
    page = browser.new_page(viewport={"width": 1000, "height": 620})
    page.set_default_timeout(60_000)
    page.add_init_script(DRAW_ON_REQUEST)
    return page
