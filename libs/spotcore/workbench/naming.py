"""A design proposed from the names of the files. The user sees it, and corrects it, before anything runs."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from spotcore.stats.units import STANDARD

DYE = re.compile(r"(?<![a-z])cy[ _-]?([235])(?!\d)", re.IGNORECASE)
GEL = re.compile(r"(?<![a-z])gel[ _-]?(\d+)", re.IGNORECASE)
REPLICATE = re.compile(r"(?:(?<![^\W\d_])(?:rep(?:licate)?|gel|scan|r|n)[ _-]?)?\d+[a-z]?$", re.IGNORECASE)
POOL_DYE = "Cy2"  # by convention it labels the pooled standard


def proposed_design(files: Sequence[str]) -> list[dict[str, str]]:
    """For each file its ``name``, ``group``, ``gel`` and ``dye``; empty where the names do not tell.

    Examples
    --------
    >>> [row["group"] for row in proposed_design(["liver_ctrl_1.tif", "liver_ctrl_2.tif", "liver_24h_rep1.tif"])]
    ['ctrl', 'ctrl', '24h']
    """
    paths = [PurePosixPath(file) for file in files]
    stems = Counter(path.stem for path in paths)
    groups = _without_shared_words([_group_words(path) for path in paths])
    rows = []
    for path, words in zip(paths, groups, strict=True):
        dye = f"Cy{found[1]}" if (found := DYE.search(path.stem)) else ""
        rows.append(
            {
                "file": str(path),
                "name": path.stem if stems[path.stem] == 1 else str(path).replace("/", "-"),
                "group": STANDARD if dye == POOL_DYE else " ".join(words),
                "gel": _gel_name(path) if dye else "",
                "dye": dye,
            }
        )
    return rows


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s_/-]+", text)


def _group_words(path: PurePosixPath) -> list[str]:
    stem = GEL.sub("", DYE.sub("", path.stem)).strip(" _-")
    return list(dict.fromkeys([*path.parent.parts, *_words(REPLICATE.sub("", stem))]))


def _without_shared_words(groups: list[list[str]]) -> list[list[str]]:
    """A word that every file has tells no group from another. It stays where it is all that a file has."""
    shared = {word for words in groups for word in words if all(word in others for others in groups)}
    return [[word for word in words if word not in shared] or words for words in groups]


def _gel_name(path: PurePosixPath) -> str:
    if found := GEL.search(str(path)):
        return found[1]
    return " ".join(_words(DYE.sub("", str(path.with_suffix(""))))) or "1"
