"""The named series that a table holds, and which source each belongs to."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from thermowatch.engine.plant import Plant
from thermowatch.files.errors import FileError
from thermowatch.files.layout import Layout, own_qualities, stated_name_columns
from thermowatch.files.numbers import is_number
from thermowatch.files.sheets import Sheet, cell_text
from thermowatch.files.streams import inner_name
from thermowatch.files.wanted import Hit, Wanted, folded, split_unit
from thermowatch.formats.devices import label_words
from thermowatch.formats.source import Source

MAX_KEYS = 20_000
MAX_OTHER_KEYS = 2000

Key = tuple[object, ...]  # the cells that tell a row's series from those of other rows


class Series(NamedTuple):
    name: str
    labels: tuple[str, ...]
    key: Key
    column: int
    quality_at: int | None
    unit: str = ""


class Claim(NamedTuple):
    hit: Hit
    series: Series


Claims = dict[str, dict[str, Claim]]  # by source and field


def list_series(layout: Layout, source: Source, wanted: Wanted) -> tuple[tuple[int, ...], list[Series]]:
    """The columns that make a row's key, and the series."""
    name_at = None if layout.value_at is None else _name_column(layout, source, wanted)
    label_ats = tuple(at for at in layout.label_ats if at != name_at)
    key_ats = label_ats if name_at is None else (*label_ats, name_at)
    series = []
    marks = own_qualities(layout.names)
    named = [
        (name, at, marks.get(folded(name), layout.quality_at)) for at in layout.columns if (name := layout.names[at])
    ]
    for key in _keys(layout, key_ats, wanted if name_at is not None else None):
        labels = tuple(f"{layout.names[at]}={cell_text(cell)}" for at, cell in zip(label_ats, key, strict=False))
        if layout.value_at is None:
            series += [Series(name, labels, key, at, quality_at) for name, at, quality_at in named]
            named = [column for column in named if wanted.look_up(column[0])]  # the others need listing only once
            continue
        heading = layout.names[layout.value_at]
        names = [cell_text(key[-1])] if name_at is not None else layout.titles or [heading]
        series.append(Series(names[0], labels, key, layout.value_at, layout.quality_at, split_unit(heading)[1]))
    return key_ats, series


def _name_column(layout: Layout, source: Source, wanted: Wanted) -> int | None:
    """The column that has a wanted name; else the first with words, whose names may be near misses."""
    roles = (layout.value_at, layout.quality_at, layout.unit_at)
    columns = stated_name_columns(layout, source) or [at for at in layout.columns if at not in roles]
    look_up, worded = lru_cache(MAX_KEYS)(wanted.look_up), None
    for _, cells, _ in layout.rows() if columns else ():
        for at in columns:
            if at < len(cells) and look_up(cell_text(cells[at])):
                return at
        if worded is None and len(cells) > columns[-1]:
            worded = [at for at in columns if cells[at] and not is_number(cells[at])]
    if "_field" in layout.names:
        return layout.names.index("_field")
    return worded[0] if worded and not layout.titles else None


def _keys(layout: Layout, key_ats: tuple[int, ...], wanted: Wanted | None) -> list[Key]:
    if not key_ats:
        return [()]
    keys: dict[Key, None] = {}
    last_at, others = max(key_ats), 0
    for line, cells, _ in layout.rows():
        if len(cells) <= last_at or (key := tuple(cells[at] for at in key_ats)) in keys or not any(key):
            continue
        is_other = wanted is not None and not wanted.look_up(cell_text(key[-1]))
        others += is_other
        if not is_other or others <= MAX_OTHER_KEYS:
            keys[key] = None
        if len(keys) > MAX_KEYS:
            raise FileError(layout.sheet.place, f"a table may hold {MAX_KEYS:,} wanted series at most", line)
    return list(keys)


def names_file(source: Source, path: Path) -> bool:
    """Whether the source's `files` fits the file's name, or the end of its path."""
    pattern = (source.files or "").lower()
    spellings = (str(name.absolute().as_posix()).lower() for name in (path, inner_name(path)))
    return bool(pattern) and any(fnmatch("/".join(s.split("/")[-1 - pattern.count("/") :]), pattern) for s in spellings)


def encoding_of(plant: Plant, path: Path) -> str | None:
    """The encoding that the file's sources state."""
    named = [source for source in plant.sources.values() if names_file(source, path)]
    sources = named or [source for source in plant.sources.values() if not source.files]
    return next((source.encoding for source in sources if source.encoding), None)


def claim(layout: Layout, series: Sequence[Series], sources: Mapping[str, Source], wanted: Wanted) -> Claims:
    """The nearest series for each field of these sources."""
    may_read = cache(lambda name: not sources[name].files or names_file(sources[name], layout.sheet.path))
    words = [label_words(one.labels) for one in series]
    places: dict[str, dict[str | None, list[int]]] = {}  # by name, and by each word of the labels; None has them all
    for at, one in enumerate(series):
        for word in (None, *words[at]):
            places.setdefault(one.name, {}).setdefault(word, []).append(at)
    pairs = []
    for name, by_word in places.items():
        for hit in wanted.look_up(name):
            if hit.source in sources and (not hit.distance or may_read(hit.source)):
                fewest = min((by_word.get(word, []) for word in (None, *hit.labels)), key=len)
                fitting = (at for at in fewest if all(label in words[at] for label in hit.labels))
                pairs += [(at, hit) for at in islice(fitting, 2)]  # a second is enough to show a doubt
    found: dict[tuple[str, str], list[Claim]] = {}
    for at, hit in sorted(pairs, key=lambda pair: pair[0]):
        found.setdefault((hit.source, hit.field), []).append(Claim(hit, series[at]))
    claims: Claims = {}
    for (source, field), rivals in found.items():
        best, *rest = sorted(rivals, key=lambda rival: rival.hit.distance)
        if rest and rest[0].hit.distance == best.hit.distance:
            raise FileError(layout.sheet.place, _twice(field, best.series, rest[0].series), layout.line)
        claims.setdefault(source, {})[field] = best
    return claims


def _twice(field: str, one: Series, other: Series) -> str:
    if label := next((label for label in one.labels if label not in other.labels), None):
        devices = f"{', '.join(one.labels)} and {', '.join(other.labels)}"
        return f"{field!r} comes from several devices ({devices}); choose one, as in {f'{field}@{label}'!r}"
    return f"both {one.name!r} and {other.name!r} may be the field {field!r}; rename or remove one"


def owners(sheet: Sheet, claims: Sequence[Claims], plant: Plant, wanted: Wanted) -> set[str]:
    """The sources that the sheet feeds. Of those that want the same series, the file must point to one."""
    taken: dict[str, set[tuple]] = {}
    for part in claims:
        for source, fields in part.items():
            taken.setdefault(source, set()).update(c.series[:2] for c in fields.values() if c.hit.distance)
    wanted_by: dict[tuple, list[str]] = {}
    for source, series in taken.items():
        for one in series:
            wanted_by.setdefault(one, []).append(source)
    losers: set[str] = set()
    for rivals, name in sorted({tuple(r): one[0] for one, r in sorted(wanted_by.items()) if len(r) > 1}.items()):
        winners = [source for source in rivals if plant.sources[source].files] or _named_in(sheet.titles, rivals)
        if not winners:
            # A source that finds only a few of its fields, all among another's, is not meant.
            most = max((taken[source] for source in rivals), key=len)
            winners = [s for s in rivals if not (taken[s] < most and len(taken[s]) < wanted.counts[s])]
            if len(winners) > 1:
                cause = f"the sources {winners[0]!r} and {winners[1]!r} both want {name!r}"
                raise FileError(sheet.place, f'{cause}; give each its `files`, as in files = "{sheet.path.name}"')
        losers.update(set(rivals) - set(winners))
    return taken.keys() - losers


def _named_in(titles: Sequence[str], sources: Sequence[str]) -> list[str]:
    """The one source whose name is a word of the sheet's or the file's name."""
    for title in titles:
        named = [source for source in sources if _words(source) in _words(title)]
        longest = max(named, key=len, default="")
        if named and all(_words(source) in _words(longest) for source in named):
            return [longest]
    return []


def _words(name: str) -> str:
    return " " + " ".join(re.findall(r"\w+", folded(name))) + " "
