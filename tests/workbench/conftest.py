import json
import shutil
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest
import urllib3
from playwright.sync_api import sync_playwright

from helpers import QUIET, program

PATIENCE_SECONDS = 240  # a first run compiles


class Opened:
    """A real `spotcore open` process."""

    def __init__(self, folder, *options):
        command = [sys.executable, "-m", "spotcore", "open", folder, "--no-browser", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = next(line for line in self.process.stdout if "http://" in line).split()[-1]
        self.origin = "http://" + urlsplit(self.address).netloc

    def get(self, path, **options):
        return self.request("GET", self.address + path, **options)

    def post(self, path, content=None, **options):
        body = content if isinstance(content, bytes) else json.dumps(content)
        return self.request("POST", self.address + path, body=body, **options)

    def request(self, method, url, **options):
        with urllib3.PoolManager(retries=False, timeout=PATIENCE_SECONDS) as pool:
            return pool.request(method, url, **options)

    def settled(self):
        """The status, once there is no more work."""
        for _ in range(10 * PATIENCE_SECONDS):
            status = self.get("status").json()
            if not status["job"]:
                return status
            time.sleep(0.1)
        raise TimeoutError

    def kill(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def workbench():
    """Opens a folder. Every process is killed at the end."""
    opened = []

    def start(*arguments):
        opened.append(Opened(*arguments))
        return opened[-1]

    yield start
    for one in opened:
        if one.process.returncode is None:
            one.kill()


@pytest.fixture
def finished(simulated, analysed, tmp_path):
    """A folder with the simulated scans, their sheet, and their results in a folder of their own."""
    folder = shutil.copytree(simulated[0], tmp_path / "study")
    shutil.copytree(analysed[1], folder / "results")
    return folder


@pytest.fixture
def browse():
    """Opens a workbench in a new tab of Chromium. Fails on a script's error, and on a request to anywhere else."""
    chromium = program("chromium")
    faults = []
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_context(
            viewport={"width": 1280, "height": 800}
        )
        context.set_default_timeout(1000 * PATIENCE_SECONDS)

        def visit(opened):
            page = context.new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: faults.append(dialog))
            own = (opened.address, "data:", "blob:")
            page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
            page.goto(opened.address)
            page.wait_for_selector("body[data-ready=all]")
            return page

        yield visit
    assert not faults
