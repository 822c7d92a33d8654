"""Filling a report's template."""

import base64
import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2
import numpy as np

REPORT = "report.html"
MISSING = "\N{EN DASH}"


def write_report(folder: Path, template: str, **content: object) -> None:
    page = _environment().get_template(template).render(version=version("spotcore"), **content)
    (folder / REPORT).write_text(page, encoding="utf-8")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("spotcore.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, probability=_probability, fold=_fold)
    environment.globals["script"] = _script
    return environment


def _script(*names: str) -> tuple[str, str]:
    """A page's only script, and the hash by which its security policy allows that one and no other."""
    code = "\n".join((Path(__file__).parent / "scripts" / f"{name}.js").read_text(encoding="utf-8") for name in names)
    return code, base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()


def _number(value: float, form: str = ",.0f") -> str:
    return MISSING if np.isnan(value) else format(value, form)


def _probability(value: float) -> str:
    return _number(value, ".3f" if value >= 0.001 else ".1e")


def _fold(log2_change: float) -> str:
    if np.isnan(log2_change):
        return MISSING
    fold = 2 ** abs(log2_change)
    return f"{fold:.{2 if fold < 10 else 0}f}\N{MULTIPLICATION SIGN} {'up' if log2_change > 0 else 'down'}"
