import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import spotcore
from helpers import QUIET, ROOT, program, succeeds
from servers import Minio, Server
from spotcore.synth.study import StudyPlan, write_study

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def checkpoints(tmp_path_factory, monkeypatch):
    """No test goes on from what another left."""
    monkeypatch.setenv("SPOTCORE_RESUME_FOLDER", str(folder := tmp_path_factory.mktemp("checkpoints")))
    return folder


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("SPOTCORE_TEST_DATA", "unset"), "data")
    return folder if folder.is_dir() else pytest.skip("SPOTCORE_TEST_DATA does not name the real data")


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """The folder of a small simulated study, and its truth."""
    folder = tmp_path_factory.mktemp("simulated")
    plan = StudyPlan(seed=11, gels_per_group=4, shape=(380, 440), spots=240, changed_share=0.12)
    return folder, write_study(folder, plan)


@pytest.fixture(scope="session")
def analysed(simulated, tmp_path_factory):
    """That study's result, and its result folder."""
    out = tmp_path_factory.mktemp("results")
    return spotcore.run_study(simulated[0] / "samples.csv", out), out


@pytest.fixture
def sheet(simulated, tmp_path):
    """Writes a sheet into a folder that has the simulated scans."""
    for scan in simulated[0].glob("*.tif"):
        (tmp_path / scan.name).write_bytes(scan.read_bytes())

    def write(*lines):
        (tmp_path / "samples.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return tmp_path / "samples.csv"

    return write


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """All services in one process, as `spotcore serve` starts them."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running
        assert not running.events("failed")


@pytest.fixture
def client(server):
    with spotcore.Client(server.address) as connected:
        yield connected


@pytest.fixture
def minio(tmp_path):
    program("minio")
    with Minio(tmp_path / "minio") as running:
        yield running


@pytest.fixture(scope="session")
def secrets(tmp_path_factory):
    subprocess.run([ROOT / "deploy/make-secrets", folder := tmp_path_factory.mktemp("secrets")], check=True)
    return folder


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """The shipped autoencoder, as `spotcore train` exports it."""
    succeeds("train", "--shipped", "--model-version", 7, "--out", folder := tmp_path_factory.mktemp("exported"))
    return folder


@pytest.fixture
def open_report():
    """Opens a report in Chromium, and fails on any request, console message or dialog."""
    chromium = program("chromium")
    events = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page(
            viewport={"width": 1280, "height": 1000}
        )
        page.on(
            "request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or events.append(request.url)
        )
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))

        def visit(folder, *, has_map=True):
            page.goto((folder / "report.html").as_uri())
            if has_map:
                page.wait_for_selector("body[data-ready=all]")
            return page

        yield visit
    assert not events
