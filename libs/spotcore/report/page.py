"""Filling a report's template."""

from functools import cache

import jinja2
import numpy as np

MISSING = "\N{EN DASH}"


def render_page(template: str, **content: object) -> str:
    return _environment().get_template(template).render(**content)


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
    return environment


def _number(value: float, form: str = ",.0f") -> str:
    return MISSING if np.isnan(value) else format(value, form)


def _probability(value: float) -> str:
    return _number(value, ".3f" if value >= 0.001 else ".1e")


def _fold(log2_change: float) -> str:
    if np.isnan(log2_change):
        return MISSING
    fold = 2 ** abs(log2_change)
    return f"{fold:.{2 if fold < 10 else 0}f}\N{MULTIPLICATION SIGN} {'up' if log2_change > 0 else 'down'}"
