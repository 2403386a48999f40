"""Names in messages to the user."""

import difflib
import heapq
from collections.abc import Iterable, Sequence

_NAMES_SHOWN = 8
_NEAR_SHOWN = 3
_NAMES_COMPARED = 1000


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(f"{name!r:.80}" for name in names[:_NAMES_SHOWN]) + more


def near_matches(field: str, names: Iterable[str]) -> list[str]:
    """Names that start or end with the field, as a path or a unit would make them; then those spelled much like it."""
    by_lower = {name.lower(): name for name in names}
    key = field.lower()
    around = [name for name in by_lower if len(key) > 2 and (name.endswith(key) or name.startswith(key))]
    letters = set(key)  # comparing spellings is slow, so only the names with the likest letters are compared
    likest = heapq.nsmallest(_NAMES_COMPARED, by_lower, key=lambda name: len(letters.symmetric_difference(name)))
    alike = difflib.get_close_matches(key, likest, _NEAR_SHOWN)
    return [by_lower[name] for name in dict.fromkeys([*sorted(around, key=len), *alike])][:_NEAR_SHOWN]
