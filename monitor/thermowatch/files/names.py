"""Names in messages to the user."""

import difflib
from collections.abc import Iterable, Sequence

_NAMES_SHOWN = 8
_NEAR_SHOWN = 3


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(f"{name!r:.80}" for name in names[:_NAMES_SHOWN]) + more


def near_matches(field: str, names: Iterable[str]) -> list[str]:
    """Names that start or end with the field, as a path or a unit would make them; then those spelled much like it."""
    by_lower = {name.lower(): name for name in names}
    key = field.lower()
    around = [name for name in by_lower if len(key) > 2 and (name.endswith(key) or name.startswith(key))]
    alike = difflib.get_close_matches(key, by_lower, _NEAR_SHOWN)
    return [by_lower[name] for name in dict.fromkeys([*sorted(around, key=len), *alike])][:_NEAR_SHOWN]
