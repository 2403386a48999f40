"""The unit that a message or a table states for a field, beside the plant file's."""

import math
import re

from thermowatch.engine.bindings import ERROR_CODE, Binding
from thermowatch.engine.habits import is_error_code
from thermowatch.engine.units import AmbiguousUnit, Conversion, is_unit
from thermowatch.formats.readings import NOT_A_NUMBER
from thermowatch.formats.texts import Stated

_MAX_UNIT_LENGTH = 40
# As BACnet, SenML, UCUM and UN/CEFACT name them.
_CODES = {"cel": "degC", "fah": "degF", "kel": "K", "mqh": "m3/h", "kwt": "kW", "percent relative humidity": "%"}
# Words, each with one small power at most. Pint would work out any other arithmetic, however long that takes.
_SAFE = re.compile(r"(?:[A-Za-zµμ]++(?:\^-?[123]|[23²³])?|[-_ ./*·()\[\]%°º℃℉])*+")


def respelled(unit: str) -> str:
    """As a plant file would have it. Empty for text that is not safe to parse."""
    if len(unit) > _MAX_UNIT_LENGTH or not _SAFE.fullmatch(unit) or re.search(r"\*\s*\*|squared|cubed", unit):
        return ""
    text = unit.strip()
    text = text[1:-1].strip() if text[:1] + text[-1:] in ("()", "[]") else text
    text = re.sub(r"(?i)^(deg(rees?)?|grad|[°º])[-_. ]*(?=[cfk])", "", text)
    if re.match(r"(?i)percent.|.{3,}per.{4}", text):
        text = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_]", " ", text).lower().removeprefix("us ")
    return _CODES.get(text.lower()) or re.sub(r"^l(?=/)", "L", text)


def _conversion(unit: str, binding: Binding) -> Conversion | None:
    """None if the text is no unit of the field's quantity. Raises AmbiguousUnit."""
    try:
        return binding.conversion_of(spelled) if (spelled := respelled(unit)) else None
    except AmbiguousUnit:
        raise
    except ValueError:
        return None


def unit_fits(unit: str, binding: Binding) -> bool | None:
    """Whether a heading's unit is the plant file's. None if the text is no unit of that quantity."""
    try:
        given = _conversion(unit, binding)
    except AmbiguousUnit as doubt:  # the plant file settles it by naming one of its meanings
        return any(unit_fits(meaning, binding) for meaning in doubt.meanings)
    return given and _is_the_same(given, binding)


def _is_the_same(given: Conversion, binding: Binding) -> bool:
    own = binding.conversion_of(binding.unit)
    # A plant file may reach the same unit by its `scale` and `offset`.
    return given.by_mass == own.by_mass and any(
        math.isclose(given.gain, gain, rel_tol=1e-3) and math.isclose(given.offset, offset, abs_tol=0.01)
        for gain, offset in (own[:2], (abs(binding.gain), own.offset), (binding.gain, binding.offset))
    )


def has_unit(binding: Binding) -> bool:
    return binding.signal.quantity != "number" and not (binding.coding and binding.coding.words)


def restate(binding: Binding, stated: Stated) -> float | str:
    """The number in the plant file's unit, or why it cannot be had."""
    number, unit, place = stated
    if unit == binding.unit or (binding.coding and number in binding.coding.bad_values):
        return float(number)
    sent = f"sent in {unit!r:.{_MAX_UNIT_LENGTH}}"
    try:
        given = _conversion(unit, binding)
    except AmbiguousUnit:
        return f"{sent}, which is ambiguous"
    own = binding.conversion_of(binding.unit)
    is_scaled = abs(binding.gain) != own.gain
    if given is None:
        if place == "after" and not is_unit(respelled(unit)):
            return NOT_A_NUMBER
        # `scale` may be what makes a flow of mA, or a speed of Hz.
        is_meant = place == "near" or (place == "own key" and is_scaled and is_unit(respelled(unit)))
        return float(number) if is_meant else f"{sent}, not in {binding.unit}"
    if _is_the_same(given, binding):
        return float(number)
    is_register = is_scaled or (binding.coding and binding.coding.signed_bits)
    if place == "near" or is_register or given.by_mass != own.by_mass:
        return f"{sent}, not in {binding.unit}"
    if is_error_code(number, math.nan):  # once converted, it would not be known for one
        return ERROR_CODE
    return float(f"{(number * given.gain + given.offset - own.offset) / own.gain:.12g}")
