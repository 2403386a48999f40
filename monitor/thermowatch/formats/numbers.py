"""Numbers as people write them: with either decimal mark, with their thousands grouped, and with a unit."""

import math
import re
import unicodedata

_MAX_NUMBER_LENGTH = 80
_NUMBER_AND_REST = re.compile(r"'?([-+]?[\d.,' ]*\d[.,]?(?:[eE][-+]?\d+)?)\s*((?!.*\d\d)[^\d:].*)?")
_LEDGER_NEGATIVE = re.compile(r"\(([\d.,' ]+)\)|([\d.,' ]+)-")
_GROUPING = {".": ",' ", ",": ".' "}
_SPELLINGS = {
    mark: re.compile(rf"[-+]?(\d*([{mark}]\d*)?([eE].+)?|[1-9]\d{{0,2}}([{groups}]\d{{3}})+([{mark}]\d*)?)")
    for mark, groups in _GROUPING.items()
}


def split_number(cell: str) -> tuple[dict[str, float], str]:
    """The cell's value under each decimal mark that fits it, and the text after it."""
    if len(cell := cell.strip()) > _MAX_NUMBER_LENGTH:
        return {}, ""
    text = unicodedata.normalize("NFKC", cell.replace("º", "°")).replace("−", "-").replace("’", "'").strip()
    if negative := _LEDGER_NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if not (parts := _NUMBER_AND_REST.fullmatch(text)):
        return {}, ""
    values = {
        mark: float(re.sub(f"[{_GROUPING[mark]}]", "", parts[1]).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if spelling.fullmatch(parts[1])
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}, parts[2] or ""
