"""Quality marks, whose numbers mean opposite things from one system to the next."""

import re

from thermowatch.formats.source import QualityCodes

BAD = "bad quality"
UNCERTAIN = "uncertain quality"
NOT_UNDERSTOOD = "quality in an unknown form"
ZERO_IN_DOUBT = "quality 0; set `quality_codes`"

_DA_GOOD = range(192, 256)
_DA_UNCERTAIN = range(64, 128)
_IGNITION_GOOD = frozenset({0, 2, 192, 200, 201, 202, 203})
# OPC UA and Ignition keep the severity in the top two of 32 bits.
_SEVERITY_SHIFT = 30
_GOOD_TEXT = re.compile(
    r"$|good|ok\b|true$|valid$|reliable$|normal$|no[-_ ]?(fault([-_ ]?detected)?|error)$|the operation succeeded"
)
_BAD_WORD = re.compile(r"bad|uncertain|fault|err|fail|invalid|unreliable|stale|nok$|down$|offline$|time.?out|disabled")
# Niagara lists flags in braces. The others, such as alarm and overridden, leave the value sound.
_BAD_FLAGS = re.compile("null|down|fault|stale|disabled|out.?of.?service")
_BACNET_FLAGS = ("inalarm", "fault", "overridden", "outofservice")
_SOUND_FLAGS = frozenset({"inalarm", "overridden"})
_FOUR_BITS = re.compile(r"[\[{(]? *" + "[,; ]*".join(["([01]|t(?:rue)?|f(?:alse)?)"] * 4) + r" *[\]})]?")
_MAX_MARK_LENGTH = 200


def quality_fault(mark: object, codes: QualityCodes | None) -> str | None:
    """Why a value with this mark is bad, or None. A value with no mark is good."""
    if isinstance(mark, dict) and ("Code" in mark or "Symbol" in mark):  # an OPC UA status
        mark = mark.get("Code", mark.get("Symbol"))
    if isinstance(mark, dict):
        flags = {_letters(key): str(is_set).lower() not in ("0", "false", "none") for key, is_set in mark.items()}
        is_known = not flags or not flags.keys().isdisjoint(_BACNET_FLAGS)
        return _flags_fault([flag for flag in _BACNET_FLAGS if flags.get(flag)]) if is_known else NOT_UNDERSTOOD
    if isinstance(mark, list):
        mark = ",".join(map(str, mark))
    if mark is None or isinstance(mark, bool):
        return BAD if mark is False else None
    if isinstance(mark, int | float):
        return _code_fault(int(mark), codes) if abs(mark) < 1 << 63 else BAD
    text = str(mark).strip().lower()[:_MAX_MARK_LENGTH]
    if (bits := _FOUR_BITS.fullmatch(text)) and (codes in (None, "bacnet") or not text.isdecimal()):
        return _flags_fault([flag for flag, bit in zip(_BACNET_FLAGS, bits.groups(), strict=True) if bit[0] in "1t"])
    if re.fullmatch(r"-?[0-9]{1,10}(\.0*)?", text):
        return _code_fault(int(float(text)), codes)
    if text.startswith("{"):
        return BAD if _BAD_FLAGS.search(text) else None
    if _GOOD_TEXT.match(text):
        return None
    return UNCERTAIN if text.startswith("uncertain") else _flags_fault(list(map(_letters, re.split("[,;|]", text))))


def is_status_word(word: str) -> bool:
    word = word.lower()
    return bool(_GOOD_TEXT.match(word) or _BAD_WORD.match(word))


def _letters(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).lower())


def _flags_fault(raised: list[str]) -> str | None:
    return None if _SOUND_FLAGS.issuperset(raised) else BAD


def _code_fault(code: int, codes: QualityCodes | None) -> str | None:
    severity = code >> _SEVERITY_SHIFT & 3
    if codes == "opcua":
        good = severity == 0
    elif codes == "ignition":
        good = code in _IGNITION_GOOD
    elif codes == "bacnet":
        return BAD if code else None
    elif code == 0 and codes is None:
        return ZERO_IN_DOUBT
    else:
        good = code in _DA_GOOD
    if good:
        return None
    return UNCERTAIN if severity == 1 or code in _DA_UNCERTAIN else BAD
