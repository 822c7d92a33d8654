"""How quickly the workbench answers, in Chromium, from the click until the page shows the outcome."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.tools import Row
from spotcore import run_study
from spotcore.synth.study import StudyPlan, write_study

PATIENCE_MS = 1_800_000


def _steps(page: Page, address: str, other_gel: str) -> Iterator[tuple[str, Callable[[], object]]]:
    def opened() -> None:
        page.goto(address)
        page.wait_for_selector("#map[data-showing]")
        page.wait_for_selector("#detail canvas")

    def chosen() -> None:
        spot = page.get_attribute("#spots tbody tr:nth-child(2)", "data-spot")
        page.click("#spots tbody tr:nth-child(2)")
        page.wait_for_selector(f"#detail h3:text-is('Spot {spot}')")

    def followed(act: Callable[[], object]) -> None:
        version = page.get_attribute("body", "data-version")
        act()
        page.wait_for_selector(f"body[data-version]:not([data-version='{version}'])")

    def delete() -> None:
        page.click("[data-tool=delete]")
        page.press("#map", "Enter")

    yield "open", opened
    page.wait_for_selector(".volcano")
    yield "choose a spot", chosen
    page.fill("#name", "actin")
    yield "name it", lambda: followed(lambda: page.press("#name", "Enter"))
    page.click("#spots tbody tr:nth-child(3)")
    yield "delete a spot, as the first edit", lambda: followed(delete)
    page.click("#spots tbody tr:nth-child(4)")
    yield "delete another", lambda: followed(delete)
    page.select_option("#image", label=other_gel)
    yield "exclude a gel", lambda: followed(lambda: page.click("#exclude"))


def _session(plan: StudyPlan) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        write_study(folder, plan)
        study = run_study(folder / "samples.csv", folder / "results")
        other_gel = next(image for image in study.images["image"] if image != study.alignment.reference)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(PATIENCE_MS)
        start = time.perf_counter()
        server = psutil.Popen([sys.executable, "-m", "spotcore", "open", name, "--no-browser"], stdout=subprocess.PIPE)
        try:
            address = server.stdout.readline().split()[-1].decode()
            yield {"step": "start", "seconds": time.perf_counter() - start, "server's CPU": sum(server.cpu_times()[:2])}
            for step, act in _steps(page, address, other_gel):
                processor = sum(server.cpu_times()[:2])
                start = time.perf_counter()
                act()
                yield {
                    "step": step,
                    "seconds": time.perf_counter() - start,
                    "server's CPU": sum(server.cpu_times()[:2]) - processor,
                    "server's MB": server.memory_info().rss / 2**20,
                }
        finally:
            server.terminate()
            server.communicate()


def small() -> Iterator[Row]:
    """6 simulated gels of 800 x 1000 pixels with 800 spots."""
    yield from _session(StudyPlan(7011, 3, (800, 1000), 800, 3))


def large() -> Iterator[Row]:
    """24 simulated gels of 2000 x 2500 pixels with 3,000 spots."""
    yield from _session(StudyPlan(7010, 12, (2000, 2500), 3000, 5))


BENCHMARKS = [small, large]
