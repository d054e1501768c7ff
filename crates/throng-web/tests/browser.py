"""Runs the built web demos in headless Chromium on WebGL2.

Usage: browser.py SITE THRONG. SITE is the directory that `./dev web --build` makes, and THRONG the native command.
Screenshots and the native image go to a directory beside SITE.
"""

import functools
import gzip
import http.server
import importlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

# Only some versions of Pillow have type hints.
Image: Any = importlib.import_module("PIL.Image")

WIDTH, HEIGHT = 960, 540
FROZEN_SECONDS = 3
# Two rasterizers may differ by this much (of 255) in a block of pixels, and by more in this fraction of the blocks.
MAX_CHANNEL_DIFFERENCE = 16
MAX_DIFFERING_FRACTION = 0.005
TIMEOUT_SECONDS = 300


class QuietRequestHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def compare_images(first_path: Path, second_path: Path) -> float:
    """Returns the fraction of 3x3 blocks that differ. Blocks hide single edge samples, on which rasterizers disagree."""
    first, second = (numpy.asarray(Image.open(path).convert("RGB").reduce(3), dtype=int) for path in (first_path, second_path))
    return float((abs(first - second).max(axis=2) > MAX_CHANNEL_DIFFERENCE).mean())


def open_chromium(*flags: str) -> Any:
    options: Any = webdriver.ChromeOptions
    options = options()
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
    software = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-dev-shm-usage"]
    # Chromium does not start as root with its sandbox.
    for flag in ["--headless", *quiet, *software, *flags, *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    driver = shutil.which("chromedriver") or sys.exit("there is no chromedriver on the PATH")
    browser: Any = webdriver.Chrome(options=options, service=Service(driver))
    browser.set_script_timeout(TIMEOUT_SECONDS)
    metrics = {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    return browser


class WebDemoTest(unittest.TestCase):
    site_directory: Path
    throng: Path
    output_directory: Path

    def setUp(self) -> None:
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietRequestHandler, directory=str(self.site_directory)))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}/"
        self.browser = open_chromium()
        self.addCleanup(self.browser.quit)

    def tearDown(self) -> None:
        # WebGL reports its errors as warnings. The driver's performance hints are warnings too.
        messages = [entry["message"] for entry in self.browser.get_log("browser")]
        self.assertEqual([text for text in messages if "GL Driver Message (OpenGL, Performance" not in text], [])

    def get_text(self, element_id: str) -> str:
        return str(self.browser.find_element("id", element_id).get_attribute("textContent"))

    def get_count(self, element_id: str) -> int:
        return int(self.get_text(element_id).replace(",", ""))

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.2)

    def wait_for_demo(self) -> None:
        self.wait_until(lambda: not self.browser.find_elements("css selector", "[data-state=loading]"))
        self.assertEqual(self.get_text("status"), "")

    def take_screenshot(self, name: str) -> Path:
        """Waits for the pending frame, saves a screenshot and returns its path."""
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        self.browser.save_screenshot(str(self.output_directory / f"{name}.png"))
        return self.output_directory / f"{name}.png"

    def render_natively(self, demo: str) -> tuple[Path, dict[str, int]]:
        image_path, stats = self.output_directory / f"{demo}-native.png", self.output_directory / f"{demo}-native.json"
        options = ["--time", str(FROZEN_SECONDS), "--size", f"{WIDTH}x{HEIGHT}", "--tier", "low", "--stats", str(stats)]
        subprocess.run([str(self.throng), "demo", demo, "-o", str(image_path), *options], check=True, capture_output=True)
        return image_path, json.loads(stats.read_text())

    def send_touch_gesture(self, *steps: list[tuple[int, int]]) -> None:
        """Sends a touch start for the first step, a move for each further step, and a touch end."""
        for index, fingers in enumerate(list(steps) + [[]]):
            kind = "touchStart" if index == 0 else "touchMove" if fingers else "touchEnd"
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def test_plaza_is_batched_and_matches_native_render(self) -> None:
        self.browser.get(f"{self.url}?webgl2&bare&time={FROZEN_SECONDS}")
        self.wait_for_demo()
        image_path, stats = self.render_natively("plaza")
        self.assertEqual(self.get_text("backend"), "WebGL2")
        # Triangles differ a little: the native image has a fitted near plane, which moves the shadow cascades.
        for key in ["objects", "visible_objects", "draw_calls", "skin_matrices"]:
            self.assertEqual(self.get_count(key), stats[key], key)
        # An avatar has at least 17 skinned parts, and all of them together take fewer draws than there are avatars.
        avatar_count = self.get_count("skeletons_posed")
        draw_count = self.get_count("draw_calls")
        self.assertTrue(0 < draw_count < avatar_count, (draw_count, avatar_count))
        self.assertLess(compare_images(self.take_screenshot("plaza"), image_path), MAX_DIFFERING_FRACTION)

        self.browser.execute_script("document.getElementById('batching').click()")
        self.assertLess(compare_images(self.take_screenshot("plaza-unbatched"), self.output_directory / "plaza.png"), MAX_DIFFERING_FRACTION / 10)
        self.assertGreater(self.get_count("draw_calls"), 17 * avatar_count)

    def test_demo_menu_and_camera_respond_to_mouse_and_touch(self) -> None:
        self.browser.get(f"{self.url}?webgl2&time={FROZEN_SECONDS}#dashboard")
        self.wait_for_demo()
        # The statistics panel changes between frames, so it is hidden.
        self.browser.execute_script("document.querySelector('dl').style.visibility = 'hidden'")
        initial = self.take_screenshot("dashboard")
        canvas = self.browser.find_element("tag name", "canvas")
        actions: Any = webdriver.ActionChains
        wheel = {"type": "mouseWheel", "x": 400, "y": 300, "deltaX": 0, "deltaY": 300}
        gestures: dict[str, Callable[[], Any]] = {
            "drag": lambda: actions(self.browser).drag_and_drop_by_offset(canvas, 90, 30).perform(),
            "wheel": lambda: self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", wheel),
            "swipe": lambda: self.send_touch_gesture([(400, 300)], [(490, 330)]),
            "pinch": lambda: self.send_touch_gesture([(380, 300), (580, 300)], [(430, 300), (530, 300)]),
        }
        for name, send_gesture in gestures.items():
            send_gesture()
            self.assertGreater(compare_images(self.take_screenshot(name), initial), 0.05, name)
            self.browser.find_element("id", "reset_camera").click()
            self.assertLess(compare_images(self.take_screenshot("reset"), initial), MAX_DIFFERING_FRACTION / 10, name)
        self.assertLess(compare_images(self.output_directory / "drag.png", self.output_directory / "swipe.png"), MAX_DIFFERING_FRACTION / 10)

        self.browser.find_element("css selector", "a[href='#plaza']").click()
        self.wait_until(lambda: self.get_count("skeletons_posed") > 0 or "stopped" in self.get_text("status"))
        self.wait_for_demo()


class DownloadSizeTest(unittest.TestCase):
    def test_compressed_size_is_under_3_mb(self) -> None:
        size = sum(len(gzip.compress(file.read_bytes())) for file in WebDemoTest.site_directory.iterdir())
        print(f"the download is {size / 1e6:.2f} MB with gzip", file=sys.stderr)
        self.assertLess(size, 3e6)


if __name__ == "__main__":
    WebDemoTest.site_directory, WebDemoTest.throng = (Path(argument) for argument in sys.argv[1:3])
    WebDemoTest.output_directory = WebDemoTest.site_directory.with_name(f"{WebDemoTest.site_directory.name}-test")
    WebDemoTest.output_directory.mkdir(exist_ok=True)
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
