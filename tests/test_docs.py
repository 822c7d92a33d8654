"""The manual's examples run as they stand, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT, program

HOW_TO = [
    "arrays",
    "audit",
    "coverage",
    "dige",
    "picking",
    "plugins",
    "results",
    "review",
    "scan-formats",
    "tables",
    "texture",
]
PAGES = [*(f"{name}.md" for name in HOW_TO), *sorted(f"services/{path.name}" for path in ROOT.glob("docs/services/*"))]
BLOCK = re.compile(r"(?:Save this as\s`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, request, tmp_path):
    text = (ROOT / "docs" / page).read_text()
    ran = 0
    if page.startswith("services"):
        text = text.replace("127.0.0.1:50051", request.getfixturevalue("server").address)
    for name in re.findall(r"\b(grpcurl|jq) ", text):
        program(name)
    if "```r\n" in text:
        program("Rscript")
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for file, language, code in BLOCK.findall(text):
        if file:
            (tmp_path / file).write_text(code)
        elif command := {"sh": ["bash", "-euo", "pipefail"], "python": [sys.executable], "r": ["Rscript"]}.get(
            language
        ):
            flag = "-e" if language == "r" else "-c"
            done = subprocess.run([*command, flag, code], cwd=tmp_path, env=env, capture_output=True, text=True)
            assert done.returncode == 0, code + done.stderr
            ran += 1
    assert ran


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in anchors, (page.name, anchor)
