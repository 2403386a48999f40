"""What gateways say of themselves: last wills, and the words on an availability topic."""

import re
from collections.abc import Container
from contextlib import suppress

from thermowatch.formats.documents import flatten, load_json
from thermowatch.formats.readings import Reading, Rejected, reading
from thermowatch.formats.source import Availability

OFFLINE = "offline"
_MAX_WILL_BYTES = 1000
_GONE = re.compile(
    r"(?<![a-z])(off[-_ ]?line|disconnect|not[-_ ]?connected|unavailable|unreachable"
    r"|(lost|dead|died|gone|down)(?![a-z]))",
    re.IGNORECASE,
)
_OF_LIFE = re.compile(
    r"(?:^|[/._-])(?:is_?)?(online|connected|connection|alive|availab\w+|link|lwt|(last_?)?will)$", re.IGNORECASE
)
_OF_WILL = re.compile(r"(?:^|[/._-])(lwt|(last_?)?will)$", re.IGNORECASE)
_THERE = re.compile(r"online|connected|alive|ready", re.IGNORECASE)
_OF_STATE = re.compile(r"(?:^|[/._-])\$?stat(us|e)$", re.IGNORECASE)


def is_will(topic: str, payload: bytes, readings: list[Reading], wanted: Container[str]) -> bool:
    """Whether a message only says that its sender is gone. The broker sends that, so it is no sign of life."""
    for field, _, _, fault in readings:
        if not fault and field in wanted:
            return False
    if len(payload) > _MAX_WILL_BYTES:
        return False
    said: dict[str, object] = {field: value for field, _, value, _ in readings if field not in ("", topic)}
    said = said or _said(topic, payload)
    return any(_tells_of_death(key, reading(key, None, value)[2], len(said) == 1) for key, value in said.items())


def _tells_of_death(key: str, value: float | str | None, is_alone: bool) -> bool:
    if isinstance(value, str):
        return bool(_GONE.search(value) or (_OF_WILL.search(key) and not _THERE.search(value)))
    if value == 0:  # beside other fields, a status of 0 is more likely to mean that all is well
        return bool(_OF_LIFE.search(key) or (is_alone and key.lower().endswith("status")))
    return value == 1 and bool(_GONE.fullmatch(key.removesuffix("ed")))


def says_online(availability: Availability, payload: bytes) -> bool | None:
    """None if the message has neither word. In JSON, a key that tells of life goes before any other."""
    meanings = {availability.online.strip().casefold(): True, availability.offline.strip().casefold(): False}
    if (whole := meanings.get(payload.decode(errors="replace").strip().casefold())) is not None:
        return whole
    said = _said("", payload)
    for keys in (filter(_OF_LIFE.search, said), filter(_OF_STATE.search, said), said):
        found = {meanings.get(str(said[key]).strip().casefold()) for key in keys} - {None}
        if len(found) == 1:
            return found.pop()
    return None


def _said(topic: str, payload: bytes) -> dict[str, object]:
    """By key; a bare word or number goes by its topic."""
    with suppress(Rejected):
        document = load_json(payload)
        return flatten(document) if isinstance(document, dict | list) else {topic: document}
    return {} if payload.lstrip().startswith((b"{", b"[")) else {topic: payload.decode(errors="replace")}
