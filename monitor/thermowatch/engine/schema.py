"""The tables of a plant file, and one plain message for whatever is wrong in them."""

import difflib
import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, TypeVar, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ByteSize, Field, ValidationError, field_validator, model_validator

from thermowatch.contract import Duration, Strict, Zone
from thermowatch.contract.estimate import Severity
from thermowatch.errors import BadInput

T = TypeVar("T", bound=BaseModel)


class PlantError(BadInput):
    """A fault in a plant file. The message names the key and the cause."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(f"{place}: {cause}" if place else cause)


def _checked_url(url: str) -> str:
    # The messages leave the URL out, since it may hold a password.
    if "@" in url:
        raise ValueError("keep the login out of the URL; use `username`, and `password_file` or `password_env`")
    if not re.fullmatch(r"mqtts?://([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?/?", url) or urlsplit(url).port == 0:
        raise ValueError("write it as mqtt://HOST:PORT or mqtts://HOST:PORT")
    return url


BrokerUrl = Annotated[str, AfterValidator(_checked_url)]
TopicStart = Annotated[str, Field(pattern=r"^[^+#$\x00][^+#\x00]*$")]


class Mqtt(Strict):
    url: BrokerUrl = Field("mqtt://127.0.0.1:1883", description="`mqtt://` or, for TLS, `mqtts://`.")
    fallback_urls: tuple[BrokerUrl, ...] = Field((), description="Other nodes of the same cluster, tried in turn.")
    version: Literal["3.1.1", "5"] | None = Field(None, description="Default: 5, or 3.1.1 if the broker refuses it.")
    client_id: str | None = Field(None, description="Default: a name made once and kept with the state.")
    prefix: TopicStart = Field("thermowatch", description="Start of the result topics.")
    home_assistant: bool = Field(False, description="Announce each asset to Home Assistant, as a device.")
    discovery_prefix: TopicStart = Field("homeassistant", description="Home Assistant's setting of that name.")
    username: str | None = Field(None, description="Login name.")
    password_file: str | None = Field(None, description="File that holds the password.")
    password_env: str = Field("THERMOWATCH_MQTT_PASSWORD", description="Else, the variable that holds it.")
    ca_file: str | None = Field(None, description="Authority to verify the broker by. Default: the system's.")
    cert_file: str | None = Field(None, description="Client certificate.")
    key_file: str | None = Field(None, description="Its key, unless `cert_file` holds it.")

    @property
    def discovery_root(self) -> str:
        return f"{self.discovery_prefix}/device/thermowatch/"

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.ca_file or self.cert_file or self.key_file) and not self.url.startswith("mqtts"):
            raise ValueError("certificates are given, but `url` does not start with mqtts://")
        if any(urlsplit(url).scheme != urlsplit(self.url).scheme for url in self.fallback_urls):
            raise ValueError("`fallback_urls` must use TLS if `url` does, and not otherwise")
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs `cert_file`")
        if self.password_file and not self.username:
            raise ValueError("`password_file` needs `username`")
        return self


class Http(Strict):
    listen: str = Field("127.0.0.1:9873", description="HOST:PORT of the metrics and the page.")
    hosts: list[str] = Field(
        [], description="Host names to answer to, such as a proxy's. A leading dot takes in all names under one."
    )
    units: Literal["si", "us"] = Field("si", description="Units that the page starts in.")

    @field_validator("hosts")
    @classmethod
    def _are_names(cls, hosts: list[str]) -> list[str]:
        for host in hosts:
            if not re.fullmatch(r"\.?[\w-][\w.-]*", host, re.ASCII):
                raise ValueError(f'{host!r} is not a host name alone, such as "plant.example.com"')
        return [host.lower().removesuffix(".") for host in hosts]

    @field_validator("listen")
    @classmethod
    def _is_address(cls, listen: str) -> str:
        host, _, port = listen.rpartition(":")
        if not host or not port.isdecimal() or int(port) > 65535:
            raise ValueError(f'{listen!r} is not HOST:PORT, such as "127.0.0.1:9873"')
        return listen


class Storage(Strict):
    dir: str = Field("state", description="Folder for the journal and what is learned, relative to the plant file.")
    keep: Duration = Field(400 * 86_400.0, gt=0, description="How long results are kept.")
    max_size: ByteSize = Field(
        ByteSize(5 * 10**9),
        description='The most that the history of one service takes, as "500MB". Its oldest detail then gives way.',
    )

    @field_validator("max_size")
    @classmethod
    def _is_of_use(cls, size_bytes: ByteSize) -> ByteSize:
        if size_bytes < 10**5:
            raise ValueError('should be at least "100kB"; write it with its unit')
        return size_bytes


class PlantFile(Strict):
    clock: Literal["wall", "feed"] = Field(
        "wall", description="`feed`: time is what the messages say, for feeds played faster than life."
    )
    timezone: Zone | None = Field(
        None, description="IANA zone of the plant's days. Default: that of a tank, or of a source, or else UTC."
    )
    mqtt: Mqtt = Mqtt()
    http: Http = Http()
    storage: Storage = Storage()
    sources: dict[str, dict[str, Any]] = Field(min_length=1)
    assets: dict[str, dict[str, Any]] = Field(min_length=1)


class AlarmTuning(Strict):
    muted: bool = Field(False, description="Never raise it.")
    severity: Severity | None = Field(None, description="Its severity.")
    raise_at: float | None = Field(None, description="The level that raises it.")
    clear_at: float | None = Field(None, description="The level that clears it. Default: moves with `raise_at`.")
    delay: Duration | None = Field(None, description="How long the level must last to raise it.")
    clear_delay: Duration | None = Field(None, description="How long the level must last to clear it.")


class AssetTable(Strict):
    """The keys that every kind has."""

    kind: str = Field(description="The kind of asset.")
    source: str | None = Field(None, description="Source of the signals that name none. Default: the only source.")
    renamed_from: str | None = Field(None, description="Its earlier name, whose learning and alarms it takes over.")
    period: Duration = Field(60.0, ge=0.1, le=86400, description="Time between results.")
    max_age: Duration | None = Field(
        None, gt=0, description="How long values hold. Default: three periods; longer for weather."
    )
    lateness: Duration = Field(3.0, description="How long a result waits for stragglers.")
    smoothing: Literal["none", "mean", "median"] = Field("none", description="Moving filter on the signals.")
    smoothing_window: Duration | None = Field(None, gt=0, description="The time that the filter spans.")
    learners: bool = Field(True, description="`false` leaves the learned models out, to see what physics alone gives.")
    signals: dict[str, Any] = Field(default_factory=dict)
    alarms: dict[str, AlarmTuning] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _window_goes_with_filter(self) -> Self:
        if (self.smoothing == "none") != (self.smoothing_window is None):
            raise ValueError('smoothing = "mean" or "median" and `smoothing_window` go together')
        return self


def suggest(given: str, known: Iterable[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    if nearest := difflib.get_close_matches(given.lower(), by_lower, n=1):
        return f"did you mean {by_lower[nearest[0]]!r}?"
    return f"the choices are {', '.join(list(by_lower.values())[:30]) or 'none'}"


def validate(model: type[T], table: Any, place: str, sibling_keys: Iterable[str] = ()) -> T:
    """The table as that model, or a PlantError for its first fault."""
    try:
        return model.model_validate(table)
    except ValidationError as invalid:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        fault = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    path = fault["loc"]
    if fault["type"] == "extra_forbidden":
        known = [*_table_at(model, path[:-1]).model_fields, *(sibling_keys if len(path) == 1 else ())]
        cause = f"unknown key; {suggest(str(path[-1]), known)}"
    elif fault["type"] == "missing":
        cause = "this key is required"
    else:
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "should")
        cause = re.sub(r"a valid dictionary( or instance of \w+)?", "a table", cause).replace("valid tuple", "list")
    steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    raise PlantError(f"{place}{steps}".lstrip("."), cause)


def _table_at(model: type[BaseModel], path: Iterable[str | int]) -> type[BaseModel]:
    for step in path:
        if isinstance(step, str) and step in model.model_fields:
            model = _model_in(model.model_fields[step].annotation) or model
    return model


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
