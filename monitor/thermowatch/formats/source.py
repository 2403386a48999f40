"""A `[sources.NAME]` table of the plant file."""

import re
from datetime import UTC, datetime
from typing import Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator, model_validator

from thermowatch.contract import Duration, Strict

FormatName = Literal["json", "value", "kepware", "opcua", "tasmota", "telegraf", "influx", "sparkplug"]
QualityCodes = Literal["opcda", "opcua", "ignition"]


class Source(Strict):
    topic: str | None = Field(None, description="MQTT filter. Leave it out for a source that only comes as files.")
    format: FormatName = Field("json", description="How messages are written.")
    time: str | None = Field(None, description="Field or column with the time. Else the format's own, else arrival.")
    date: str | None = Field(None, description="Field or column with the date, where `time` has only the time of day.")
    timezone: str | None = Field(None, description="IANA zone of times that have no offset.")
    time_format: str | None = Field(None, description="A `strptime` pattern, where the spelling is ambiguous.")
    time_unit: Literal["s", "ms", "us", "ns", "min", "h", "d", "excel"] | None = Field(
        None, description="Unit of times that are numbers. Default: s, ms, us or ns, by their size."
    )
    start: datetime | None = Field(None, description="The time that such numbers count from. Default: the epoch.")
    temperature_unit: str = Field("degC", description="Unit of the temperatures that name none.")
    change_only: bool = Field(False, description="Points are sent only when they change.")
    heartbeat: Duration | None = Field(
        None, description="With `change_only`: the longest that a live gateway is silent. Default: `max_age`."
    )
    name_field: str | None = Field(None, description="Where each row or object is one point: its key for the name.")
    value_field: str | None = Field(None, description="Its key for the value. Default: `value`.")
    device_field: str | None = Field(None, description="Field or column that tells devices apart, for `field@device`.")
    quality_field: str | None = Field(None, description="Field or column with the quality of the values beside it.")
    quality_codes: QualityCodes | None = Field(
        None, description="Whose quality numbers these are. 0 is bad in `opcda` and good in the others."
    )
    rebirth: bool = Field(False, description="Sparkplug: ask a node for its births. This writes to plant equipment.")
    files: str | None = Field(None, description='The tables that are this source\'s, by name: `"north-*.csv"`.')
    decimal: Literal[".", ","] | None = Field(None, description="A table's decimal mark, where its numbers don't tell.")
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

    @field_validator("timezone")
    @classmethod
    def _is_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(f'{name!r} is no IANA time zone, such as "America/Chicago" or "UTC"') from None
        return name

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

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.start and not self.start.tzinfo and not self.timezone:
            raise ValueError("`start` needs an offset, as in 2026-07-01T00:00:00Z, or a `timezone`")
        if self.heartbeat is not None and not self.change_only:
            raise ValueError("`heartbeat` needs change_only = true")
        if self.rebirth and self.format != "sparkplug":
            raise ValueError('`rebirth` needs format = "sparkplug"')
        if self.format == "sparkplug" and self.topic and not re.match(r"(spBv1\.0|\+)/|#", self.topic):
            raise ValueError('a Sparkplug `topic` starts with spBv1.0/, as in "spBv1.0/plant/#"')
        return self
