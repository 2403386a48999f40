"""`mqtt://HOST/FILTER`: listening for a limited time and size. A password in it is used, and never repeated."""

import dataclasses
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from thermowatch.engine.records import Message
from thermowatch.engine.schema import Mqtt, PlantError, validate
from thermowatch.errors import BadInput
from thermowatch.formats.source import Source
from thermowatch.mqtt.client import access_to
from thermowatch.mqtt.listen import listen_to
from thermowatch.setup.draft import Line
from thermowatch.setup.from_messages import within_limits

_FORM = "write it as mqtt://HOST:PORT/FILTER, with any /, @ or # of a login percent-encoded"


class Broker(NamedTuple):
    mqtt: Mqtt
    topic_filter: str
    password: str | None

    def __repr__(self) -> str:
        return f"{self.mqtt.url}/{self.topic_filter}"

    @property
    def lines(self) -> list[Line]:
        why = f"Put the password in the variable {self.mqtt.password_env}, or name a `password_file`."
        return [
            Line("url", self.mqtt.url),
            *([Line("username", self.mqtt.username, why)] if self.mqtt.username else ()),
        ]


def parse_broker(url: str) -> Broker:
    """No message quotes the URL, since any part of a malformed one may be a password."""
    scheme, _, rest = url.partition("://")
    authority, _, topic_filter = rest.partition("/")
    login, _, host = authority.rpartition("@")
    username, has_password, password = login.partition(":")
    try:
        if "@" in topic_filter:
            raise ValueError
        mqtt = validate(Mqtt, {"url": f"{scheme.lower()}://{host}", "username": unquote(username) or None}, "")
        Source(topic=topic_filter or "#")
    except (PlantError, ValueError):
        raise BadInput(f"--from: {_FORM}") from None
    return Broker(mqtt, topic_filter or "#", unquote(password) if has_password else None)


def hear(broker: Broker, duration_s: float) -> list[Message]:
    """Ctrl-C ends it sooner."""
    access = dataclasses.replace(access_to(broker.mqtt, Path()), version="3.1.1")  # which every broker answers
    if broker.password is not None:
        access = dataclasses.replace(access, password=broker.password)
    messages: list[Message] = []
    with suppress(KeyboardInterrupt), closing(listen_to(access, [broker.topic_filter], duration_s)) as coming:
        for message in within_limits(coming):
            messages.append(message)
    return messages
