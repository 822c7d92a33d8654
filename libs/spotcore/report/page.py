"""Filling a report's template."""

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

import jinja2
import numpy as np

from spotcore.report.modules import inline_modules

REPORT = "report.html"
FILE_NAME_CHARACTERS = 80
MISSING = "\N{EN DASH}"


def write_report(folder: Path, template: str, **content: object) -> None:
    """Write ``report.html`` into ``folder``, from a file of ``templates/`` and the values that it names."""
    (folder / REPORT).write_text(rendered(template, **content), encoding="utf-8")


def rendered(template: str, **content: object) -> str:
    """A file of ``templates/``, filled with the values that it names."""
    return _environment().get_template(template).render(version=version("spotcore"), **content)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("spotcore.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, probability=_probability, fold=fold_words, file_name=_file_name)
    environment.globals["inline_modules"] = inline_modules
    return environment


def _number(value: float, form: str = ",.0f") -> str:
    return MISSING if np.isnan(value) else format(value, form)


def _probability(value: float) -> str:
    return _number(value, ".3f" if value >= 0.001 else ".1e")


def _file_name(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower()))[:FILE_NAME_CHARACTERS]


def fold_words(log2_change: float) -> str:
    """Such as '2.00x up'."""
    if np.isnan(log2_change):
        return MISSING
    fold = 2 ** abs(log2_change)
    decimals = 2 if fold < 10 else 0
    direction = "up" if log2_change > 0 else "down"
    return f"{fold:.{decimals}f}\N{MULTIPLICATION SIGN} {direction}"
