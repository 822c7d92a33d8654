"""Lists of spots as users give them: numbers, tags, the word 'hits', or a table."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from spotcore.core.errors import InputError
from spotcore.core.output import Location
from spotcore.core.tables import TABLE_SUFFIXES, read_table

HITS = "hits"
SpotList = Location | int | Iterable[int | str]


def listed_words(given: SpotList) -> list[str]:
    """The items of a list: text between commas, a sequence, or the ``spot`` column of a table."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and given.lower().endswith(TABLE_SUFFIXES)):
        words = list(read_table(Path(given), ["spot"]).cells["spot"])
    elif isinstance(given, str):
        is_numbers = all(word.isdecimal() for word in given.replace(",", " ").split())
        words = given.replace(",", " ").split() if is_numbers else given.split(",")
    else:
        words = [str(spot).removesuffix(".0") for spot in (given if isinstance(given, Iterable) else [given])]
    return [word.strip() for word in words if word.strip()]


def untagged(words: Iterable[str], tags: Mapping[int, Sequence[str]]) -> list[str]:
    """With the numbers of its spots in place of each tag, whatever its case."""
    tagged: dict[str, list[str]] = {}
    for spot in sorted(tags):
        for tag in tags[spot]:
            tagged.setdefault(tag.casefold(), []).append(str(spot))
    return list(dict.fromkeys(item for word in words for item in tagged.get(word.casefold(), [word])))


def chosen_spots(
    given: SpotList, spots: Iterable[int], tags: Mapping[int, Sequence[str]], hits: Iterable[int]
) -> list[int]:
    """The numbers that a list stands for, once each and in its order.

    Parameters
    ----------
    given : str, path or sequence
        Numbers, tags and ``hits``, as `listed_words` reads them.
    spots, hits : iterable of int
        All the study's spots, and its hits.
    tags : mapping of int to sequence of str
        By spot.

    Raises
    ------
    InputError
        If the list names nothing, or something that the study lacks.
    """
    known = {str(spot) for spot in spots}
    present = {spot: own for spot, own in tags.items() if str(spot) in known}
    words = listed_words(given)
    if not words:
        raise InputError("--spots", "it names no spot", "Give spot numbers or tags between commas, or a table.")
    words = untagged(words, present | {spot: [*present.get(spot, ()), HITS] for spot in hits})
    words = [word.lstrip("0") or word for word in words if word.casefold() != HITS]
    unknown = [word for word in words if word not in known]
    if unknown and unknown[0].isdecimal():
        raise InputError("--spots", f"the study has no spot {unknown[0]}", "Use the numbers of its spots.csv.")
    if unknown:
        choices = ", ".join(dict.fromkeys([HITS, *(tag for own in present.values() for tag in own)]))
        raise InputError(
            "--spots", f"{unknown[0]!r} is no spot number or tag", f"Give numbers, a table, or: {choices}."
        )
    return list(dict.fromkeys(map(int, words)))
