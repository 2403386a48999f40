"""A `[sources.NAME]` table of the plant file."""

from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator

from thermowatch.contract import Duration, Strict


class Source(Strict):
    topic: str | None = Field(None, description="MQTT filter. Leave it out for a source that only comes as files.")
    format: Literal["json", "value"] = Field("json", description="How messages are written.")
    time: str | None = Field(None, description="Field or column with the time. Else the format's own, else arrival.")
    timezone: str | None = Field(None, description="IANA zone of times that have no offset.")
    time_format: str | None = Field(None, description="A `strptime` pattern, where the spelling is ambiguous.")
    temperature_unit: str = Field("degC", description="Unit of the temperatures that name none.")
    change_only: bool = Field(False, description="Points are sent only when they change.")
    heartbeat: Duration | None = Field(
        None, description="With `change_only`: the longest that a live gateway is silent. Default: `max_age`."
    )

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
