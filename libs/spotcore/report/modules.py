"""The browser modules in ``scripts/``, packed into a page that needs no other file."""

import base64
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"
PREFIX = "spotcore/"  # modules import each other by it; a server can map it to the folder instead
LOADER = """
const script = document.createElement("script");
script.type = "module";
script.src = import.meta.resolve({entry});
document.head.append(script);
"""


@dataclass(frozen=True)
class InlineModules:
    """The text of the two script elements that start a page.

    Attributes
    ----------
    import_map : str
        Holds each module, unchanged, as a data URL.
    loader : str
        Starts the first module.
    """

    import_map: str
    loader: str

    @property
    def policy(self) -> str:
        """The sources for ``script-src``: these two scripts, what they load, and nothing else in the page."""
        digests = [_base64(hashlib.sha256(text.encode()).digest()) for text in (self.import_map, self.loader)]
        return " ".join([*(f"'sha256-{digest}'" for digest in digests), "'strict-dynamic'"])


def inline_modules(entry: str) -> InlineModules:
    """Pack all modules, for a page that starts with the one whose file is named ``entry``."""
    imports = {
        PREFIX + path.name: "data:text/javascript;base64," + _base64(path.read_bytes())
        for path in sorted(SCRIPTS.glob("*.js"))
    }
    return InlineModules(json.dumps({"imports": imports}), LOADER.format(entry=json.dumps(PREFIX + entry)))


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
