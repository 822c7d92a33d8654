"""Write docs/api.md from the docstrings of the public names. Run it with ``make api``."""

import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from numpydoc.docscrape import NumpyDocString, Parameter

import spotcore

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# Python reference

Use this page to look up what a function or class of `spotcore` takes and returns. The [glossary](glossary.md) explains
the terms. `make api` builds the page from the docstrings, and their examples run as tests."""
LIST_SECTIONS = ("Parameters", "Other Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns")


def reference() -> str:
    """The whole page, in Markdown."""
    names = sorted(spotcore.__all__, key=str.casefold)
    rows = [
        f"| [`{name}`](#{name.lower()}) | {_prose(_parsed(getattr(spotcore, name))['Summary'])} |" for name in names
    ]
    blocks = [INTRODUCTION, "\n".join(["| Name | Purpose |", "|---|---|", *rows])]
    for name in names:
        public = getattr(spotcore, name)
        blocks += _entry(f"## {name}", f"spotcore.{name}", public)
        for member_name, member in _documented_members(public):
            blocks += _entry(f"### {name}.{member_name}", member_name, member)
    return "\n\n".join(block for block in blocks if block) + "\n"


def _documented_members(public: object) -> Iterator[tuple[str, object]]:
    if not inspect.isclass(public):
        return
    for name in vars(public):
        member = getattr(public, name, None)
        is_code = inspect.isroutine(member) or isinstance(member, property | cached_property)
        is_ours = getattr(member, "__module__", "spotcore").startswith("spotcore")
        if is_code and is_ours and member.__doc__ and (name == "__call__" or not name.startswith("_")):
            yield name, member


def _entry(heading: str, name: str, public: object) -> Iterator[str]:
    doc = _parsed(public)
    yield heading
    if callable(public):
        yield f"`{name}({_arguments(public)})`"
    yield _prose(doc["Summary"])
    yield _prose(doc["Extended Summary"], "\n")
    for section in LIST_SECTIONS:
        if doc[section]:
            yield f"**{section}**"
            yield "\n".join(map(_item, doc[section]))
    yield _prose(doc["Notes"], "\n")
    if doc["Examples"]:
        yield "\n".join(["```pycon", *doc["Examples"], "```"])


def _arguments(function: object) -> str:
    """The signature without its types, and with only those defaults that read the same everywhere."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a class whose constructor is built in
        return "..."
    shown = []
    for parameter in parameters:
        is_plain = parameter.default is parameter.empty or isinstance(
            parameter.default, str | int | float | tuple | None
        )
        if parameter.name != "self":
            shown.append(parameter.replace(annotation=parameter.empty, default=parameter.default if is_plain else ...))
    return str(inspect.Signature(shown))[1:-1].replace("=Ellipsis", "=...")


def _parsed(public: object) -> NumpyDocString:
    return NumpyDocString(inspect.getdoc(public) or "")


def _item(item: Parameter) -> str:
    kind = _prose([item.type])
    if not item.name:
        title = kind
    elif kind:
        title = f"`{item.name}` ({kind})"
    else:
        title = f"`{item.name}`"
    return f"- {title}: {_prose(item.desc)}" if item.desc else f"- {title}"


def _prose(lines: list[str], separator: str = " ") -> str:
    return re.sub("``", "`", separator.join(lines)).strip()


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
