"""Quality marks, whose numbers mean opposite things from one system to the next."""

import re

from thermowatch.formats.source import QualityCodes

BAD = "bad quality"
UNCERTAIN = "uncertain quality"
ZERO_IN_DOUBT = "quality 0; set `quality_codes`"

_DA_GOOD = range(192, 256)
_DA_UNCERTAIN = range(64, 128)
_IGNITION_GOOD = frozenset({0, 2, 192, 200, 201, 202, 203})
# OPC UA and Ignition keep the severity in the top two of 32 bits.
_SEVERITY_SHIFT = 30
_GOOD_TEXT = re.compile(r"$|good|ok\b|true$|valid$|reliable$|normal$|the operation succeeded")
# Niagara lists flags in braces. The others, such as alarm and overridden, leave the value sound.
_BAD_FLAGS = re.compile("null|down|fault|stale|disabled")


def quality_fault(mark: object, codes: QualityCodes | None) -> str | None:
    """Why a value with this mark is bad, or None. A value with no mark is good."""
    if isinstance(mark, dict):  # an OPC UA status
        mark = mark.get("Code", mark.get("Symbol"))
    if mark is None or isinstance(mark, bool):
        return BAD if mark is False else None
    if isinstance(mark, int | float):
        return _code_fault(int(mark), codes) if abs(mark) < 1 << 63 else BAD
    text = str(mark).strip().lower()
    if re.fullmatch(r"-?[0-9]{1,10}(\.0*)?", text):
        return _code_fault(int(float(text)), codes)
    if text.startswith("{"):
        return BAD if _BAD_FLAGS.search(text) else None
    if _GOOD_TEXT.match(text):
        return None
    return UNCERTAIN if text.startswith("uncertain") else BAD


def _code_fault(code: int, codes: QualityCodes | None) -> str | None:
    severity = code >> _SEVERITY_SHIFT & 3
    if codes == "opcua":
        good = severity == 0
    elif codes == "ignition":
        good = code in _IGNITION_GOOD
    elif code == 0 and codes is None:
        return ZERO_IN_DOUBT
    else:
        good = code in _DA_GOOD
    if good:
        return None
    return UNCERTAIN if severity == 1 or code in _DA_UNCERTAIN else BAD
