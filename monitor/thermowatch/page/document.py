"""The page as one HTML document, with its scripts and styles inside it and nothing else allowed to run."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

import orjson

# Each after those that it imports. They are joined into one script, so their top-level names must differ.
_MODULES = (
    *("plant", "dom", "format", "sentences", "address", "span", "rows", "values"),
    *("plot", "lines", "strip", "profile", "estimates", "forecast", "ledgers"),
    *("card", "list", "alarms", "findings", "board"),
)
_IMPORT = re.compile(r"^import [^;]*;\n", re.MULTILINE)


class Document(NamedTuple):
    html: bytes
    policy: str  # its Content-Security-Policy


def as_json(content: Any) -> bytes:
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def as_text(name: object) -> str:
    """A file's name may hold bytes that are no UTF-8, which JSON cannot."""
    return str(name).encode(errors="replace").decode()


def document(
    main_module: str, plant: dict[str, Any], pasts: Sequence[Any] = (), connect_to: str = "'none'"
) -> Document:
    """Each of `pasts` has an element of its own, so that the page need not read them all."""
    style = _read("vendor/uPlot.min.css") + _read("page.css")
    script = _read("vendor/uPlot.iife.min.js") + "".join(
        _IMPORT.sub("", _read(f"{module}.js")) for module in (*_MODULES, main_module)
    )
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; connect-src {connect_to}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    data = "\n".join([_inert("plant", plant), *(_inert(f"past-{at}", past) for at, past in enumerate(pasts))])
    html = Template(_read("page.html")).substitute(policy=policy, style=style, script=script, data=data)
    return Document(html.encode(), policy)


def _inert(name: str, content: Any) -> str:
    text = as_json(content).decode().replace("<", "\\u003c")  # so that no name can end its element
    return f'<script type="application/json" id="{name}">{text}</script>'


def _read(name: str) -> str:
    return files("thermowatch.page").joinpath(f"web/{name}").read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
