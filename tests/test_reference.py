"""Every public name is documented, the examples in docstrings run, and the reference is built from them."""

import doctest
import importlib
import inspect
import runpy
import subprocess
import sys

import pytest
from numpydoc.docscrape import NumpyDocString

import spotcore
from helpers import ROOT

WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(ROOT / "libs").with_suffix("").parts).removesuffix(".__init__")
    for path in ROOT.glob("libs/spotcore/**/*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("name", spotcore.__all__)
def test_a_public_name_has_a_full_docstring(name):
    public = getattr(spotcore, name)
    doc = NumpyDocString(inspect.getdoc(public))
    assert doc["Summary"]
    assert any(line.startswith(">>> ") for line in doc["Examples"])
    if inspect.isfunction(public):
        described = {part.strip(" *\\") for item in doc["Parameters"] for part in item.name.split(",")}
        assert described == set(inspect.signature(public).parameters)
        assert doc["Returns"]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples_in_docstrings_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(
        importlib.import_module(module), verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    )
    assert outcome.attempted
    assert not outcome.failed


def test_the_reference_is_current():
    built = runpy.run_path(ROOT / "docs/make_api.py")["reference"]()
    assert built == (ROOT / "docs/api.md").read_text(encoding="utf-8"), "Run 'make api'."


def test_importing_loads_no_science():
    code = "import sys, spotcore; assert spotcore.__version__; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
