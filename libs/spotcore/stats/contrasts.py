"""The questions asked of the means of groups, or of groups at each level of a second factor."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import DesignError

ANY_GROUP = "any group"
LARGEST_WEIGHT = 1e6  # a larger number in a contrast is a slip, and could overflow
EXAMPLE = "Write it as 'name = a - b' or 'name = (a + b) / 2 - c'; with a second factor, a cell is 'group:level'."


@dataclass(frozen=True, eq=False)
class Contrast:
    """One row of weights on the cells for a t test; several for an F test."""

    name: str
    weights: Array

    @property
    def joint(self) -> bool:
        """Whether it is an F test, which has no fold change."""
        return len(self.weights) > 1


def usual_contrasts(groups: Sequence[str], factor: str, levels: Sequence[str]) -> Iterator[Contrast]:
    """Against the baseline; main effects are averaged over the other factor."""
    over_groups, over_levels = (np.full((1, len(names)), 1 / len(names)) for names in (groups, levels))
    for name, weights in _against_first(groups):
        yield Contrast(name, np.kron(weights, over_levels))
    if len(groups) > 2:
        yield Contrast(ANY_GROUP, np.kron(_pairs(groups), over_levels))
    for name, weights in _against_first(levels):
        yield Contrast(f"{factor}: {name}", np.kron(over_groups, weights))
    if len(levels) > 2:
        yield Contrast(f"any {factor}", np.kron(over_groups, _pairs(levels)))
    for group, across in _against_first(groups):
        for level, within in _against_first(levels):
            yield Contrast(f"interaction: {group} by {level}", np.kron(across, within))
    if (len(groups) - 1) * (len(levels) - 1) > 1:
        yield Contrast("any interaction", np.kron(_pairs(groups), _pairs(levels)))


def named_contrast(text: str, groups: Sequence[str], levels: Sequence[str]) -> Contrast:
    """From 'name = expression', or from the expression alone."""
    cells = np.eye(len(groups) * len(levels)).reshape(len(groups), len(levels), -1)
    means = {group: group_cells.mean(axis=0) for group, group_cells in zip(groups, cells, strict=True)}
    for group, group_cells in zip(groups, cells, strict=True):
        means |= {f"{group}:{level}": cell for level, cell in zip(levels, group_cells, strict=True) if level}
    # Labels may hold signs, spaces or only digits, so they are set aside before the rest is read as arithmetic.
    labels = sorted(means, key=len, reverse=True)
    pattern = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, labels))})(?![\w.:])")
    cut = pattern.sub(lambda label: "_" * len(label[0]), text).find("=")
    name = text[: max(cut, 0)].strip()
    expression = text[cut + 1 :].strip()
    try:
        tree = ast.parse(pattern.sub(lambda label: f"_{labels.index(label[0])}", expression), mode="eval")
        weights = _evaluated(tree.body, {f"_{number}": means[label] for number, label in enumerate(labels)})
    except (SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError):
        cause = f"not a sum of multiples of {', '.join(groups)}"
        raise DesignError(f"contrast {text!r}", cause, EXAMPLE) from None
    if not np.ndim(weights) or not np.any(weights) or not abs(np.sum(weights)) < 1e-9:
        raise DesignError(f"contrast {text!r}", "its weights do not sum to zero, so it is no difference", EXAMPLE)
    return Contrast(name or expression, np.atleast_2d(weights))


def _evaluated(node: ast.expr, means: dict[str, Array]) -> Array | float:
    match node:
        case ast.Name(id=name) if name in means:
            return means[name]
        case ast.Constant(value=int() | float() as number) if abs(number) < LARGEST_WEIGHT:
            return float(number)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign):
            return _evaluated(node.operand, means) * (-1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp():
            left = _evaluated(node.left, means)
            right = _evaluated(node.right, means)
            match node.op, np.ndim(left), np.ndim(right):
                case ast.Add() | ast.Sub(), first, second if first == second:
                    return left + right if isinstance(node.op, ast.Add) else left - right
                case (ast.Mult(), 0, _) | (ast.Mult(), _, 0):
                    return left * right
                case ast.Div(), _, 0:
                    return left * (1 / right)
    raise ValueError


def _against_first(names: Sequence[str]) -> Iterator[tuple[str, Array]]:
    for name, weights in zip(names[1:], _pairs(names), strict=False):
        yield f"{name} vs {names[0]}", weights[None]


def _pairs(names: Sequence[str]) -> Array:
    return np.array([second - first for first, second in combinations(np.eye(len(names)), 2)])
