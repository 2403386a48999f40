"""A `[sources.NAME]` table of the plant file."""

import re
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from thermowatch.contract import Duration, Strict, Zone

FormatName = Literal["json", "value", "kepware", "opcua", "tasmota", "telegraf", "influx", "sparkplug"]
QualityCodes = Literal["opcda", "opcua", "ignition", "bacnet"]

SPARKPLUG_NAMESPACE = "spBv1.0"
_OF_STAMPS = {"timezone", "time_format", "time_unit", "start"}
_KEYS = ("date", "name_field", "value_field", "device_field", "quality_field", "unit_field")
_OF_LAYOUT = {"time", *_KEYS, *_OF_STAMPS}  # tables use all of these, and each format's messages some
_USED_BY: dict[FormatName, set[str]] = {
    "json": _OF_LAYOUT,
    "value": set(),
    "kepware": _OF_STAMPS,
    "opcua": _OF_STAMPS,
    "tasmota": _OF_STAMPS,
    "telegraf": {*_OF_STAMPS, "quality_field", "unit_field"},
    "influx": {*_OF_STAMPS, "quality_field", "unit_field"},
    "sparkplug": {"unit_field"},
}


class Availability(Strict):
    topic: str = Field(description="Where the gateway says whether it is online, as by its last will.")
    online: str = Field("online", min_length=1, description="Its word for online, in any letter case, bare or in JSON.")
    offline: str = Field("offline", min_length=1, description="Its word for offline.")

    @model_validator(mode="after")
    def _can_tell(self) -> Self:
        if not re.fullmatch(r"[^+#\0]+", self.topic):
            raise ValueError("`topic` is one gateway's, with no + or #; give each gateway its own source")
        if self.online.strip().casefold() == self.offline.strip().casefold():
            raise ValueError("`online` and `offline` must differ")
        return self


class Source(Strict):
    topic: str | None = Field(None, description="MQTT filter. Leave it out for a source that only comes as files.")
    format: FormatName = Field("json", description="How messages are written.")
    time: str | None = Field(None, description="Field or column with the time. Else the format's own, else arrival.")
    date: str | None = Field(None, description="Field or column with the date, where `time` has only the time of day.")
    timezone: Zone | None = Field(None, description="IANA zone of times that have no offset.")
    time_format: str | None = Field(None, description="A `strptime` pattern, where the spelling is ambiguous.")
    time_unit: Literal["s", "ms", "us", "ns", "min", "h", "d", "excel"] | None = Field(
        None, description="Unit of times that are numbers. Default: s, ms, us or ns, by their size."
    )
    start: datetime | None = Field(
        None, description="The time that such numbers count from, else the epoch; or the first of dates with no year."
    )
    temperature_unit: str = Field("degC", description="Unit of the temperatures that name none.")
    change_only: bool = Field(False, description="Points are sent only when they change.")
    heartbeat: Duration | None = Field(
        None, description="With `change_only`: the longest that a live gateway is silent. Default: `max_age`."
    )
    availability: Availability | None = Field(None, description="The topic that says whether the gateway is online.")
    name_field: str | None = Field(None, description="Where each row or object is one point: its key for the name.")
    value_field: str | None = Field(None, description="Its key for the value. Default: `value`.")
    device_field: str | None = Field(None, description="Field or column that tells devices apart, for `field@device`.")
    quality_field: str | None = Field(None, description="Field or column with the quality of the values beside it.")
    unit_field: str | None = Field(
        None, description='Field or column with the unit of the value beside it. Default: the usual names. `""`: none.'
    )
    quality_codes: QualityCodes | None = Field(
        None, description="Whose quality numbers these are. 0 is bad in `opcda` and good in the others."
    )
    rebirth: bool = Field(False, description="Sparkplug: ask a node for its births. This writes to plant equipment.")
    primary_host: str | None = Field(
        None, description="Sparkplug: the host id that nodes wait for. We publish its STATE, which they act on."
    )
    files: str | None = Field(None, description='The tables that are this source\'s, by name: `"north-*.csv"`.')
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark of numbers that are written as text.")
    columns: tuple[str, ...] = Field((), description='Names for the columns of a table with no header. `""` skips one.')
    encoding: str | None = Field(None, description="A table's text encoding, such as `cp1252`. Default: UTF-8.")

    @field_validator("topic")
    @classmethod
    def _is_filter(cls, topic: str) -> str:
        *levels, last = topic.split("/")
        misplaced = any(level not in ("+", "#") and {"+", "#"} & set(level) for level in (*levels, last))
        if not topic or "\0" in topic or "#" in levels or misplaced:
            raise ValueError(f"{topic!r} is no MQTT filter: + stands for one whole level, and # for all at the end")
        if topic.startswith("$share/"):
            raise ValueError("a shared subscription would split an asset's messages; use `run --shard` instead")
        return topic

    @field_validator("time_format")
    @classmethod
    def _gives_a_date(cls, pattern: str) -> str:
        sample = datetime(2001, 11, 23, 15, 30, tzinfo=UTC)
        try:
            whole = datetime.strptime(sample.strftime(pattern), pattern).date() == sample.date()
        except (ValueError, re.error):
            whole = False
        if not whole:
            raise ValueError(f'{pattern!r} is no pattern with year, month and day, such as "%d/%m/%Y %H:%M"')
        if "%I" in pattern and "%p" not in pattern:
            raise ValueError("%I needs %p for AM and PM; the 24-hour clock is %H")
        return pattern

    @field_validator("encoding")
    @classmethod
    def _is_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f'{name!r} is no text encoding, such as "cp1252" or "utf-16"') from None
        return name

    @field_validator("primary_host")
    @classmethod
    def _is_host_id(cls, name: str) -> str:
        if not re.fullmatch(r"[^/+#]+", name) or not name.isprintable():
            raise ValueError(f"{name!r} is no Sparkplug host id, which is text with no /, + or #")
        return name

    @field_validator("columns")
    @classmethod
    def _are_names(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        if len(columns) == 1:
            raise ValueError('list every column in order, as in ["time", "T1", "T2"]')
        return columns

    def for_tables_only(self) -> list[str]:
        """The settings that would shape messages too, if this source's were written otherwise."""
        used = _USED_BY[self.format]
        if self.format == "json":
            used = used - (set() if self.time else {"date", *_OF_STAMPS})
            used = used - (set() if self.name_field else {"value_field"})
        elif self.format in ("kepware", "opcua", "tasmota", "telegraf", "influx", "sparkplug"):
            used = used | {"time"}  # each reads its own time, which is all that the setting asks for
        return [key for key in sorted(_OF_LAYOUT - used) if getattr(self, key)]

    def keys_in_messages(self) -> set[str]:
        """The settings that name a key of its messages."""
        return {key for key in _KEYS if getattr(self, key)} - set(self.for_tables_only())

    @model_validator(mode="after")
    def _can_take_effect(self) -> Self:
        if (self.rebirth or self.primary_host) and self.format != "sparkplug":
            raise ValueError(f'`{"rebirth" if self.rebirth else "primary_host"}` needs format = "sparkplug"')
        if not self.topic:
            # Sparkplug's values hold in a table too, and "json" is the default, written out.
            needing = ["format"] * (self.format not in ("json", "sparkplug"))
            needing += [key for key in ("availability", "rebirth", "primary_host") if getattr(self, key)]
            if needing:
                raise ValueError(f"`{needing[0]}` is for messages, so it needs a `topic`")
        if self.start and self.time_unit == "excel":
            raise ValueError('`start` cannot take effect with time_unit = "excel", whose days have their own start')
        if self.encoding and re.search(r"(?i)\.(xls[xm]?|ods)$", self.files or ""):
            raise ValueError("`encoding` cannot take effect, since `files` names only workbooks")
        roles: dict[str, str] = {}
        for key in ("time", *_KEYS):
            name = getattr(self, key)
            # A point's name may also be what tells devices apart, and a column of dates may hold the times.
            if name and {key, roles.setdefault(name, key)} not in (
                {key},
                {"name_field", "device_field"},
                {"time", "date"},
            ):
                raise ValueError(f"`{roles[name]}` and `{key}` both name {name!r}, and only one can take effect")
        return self

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.start and not self.start.tzinfo and not self.timezone:
            raise ValueError("`start` needs an offset, as in 2026-07-01T00:00:00Z, or a `timezone`")
        if self.heartbeat is not None and not self.change_only:
            raise ValueError("`heartbeat` needs change_only = true")
        if self.format == "sparkplug" and self.topic and not re.match(r"(spBv1\.0|\+)/|#", self.topic):
            raise ValueError('a Sparkplug `topic` starts with spBv1.0/, as in "spBv1.0/plant/#"')
        return self
