"""An MQTT broker inside the process, on loopback. It is for the demo only: it keeps nothing for a client that dies."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from amqtt.broker import Broker

_PLUGINS = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def embedded_broker() -> Iterator[str]:
    """Gives the broker's URL."""
    for noisy in ("amqtt", "transitions", "asyncio"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
    address, loop = f"127.0.0.1:{free_port()}", asyncio.new_event_loop()

    async def start() -> Broker:
        broker = Broker({"listeners": {"default": {"type": "tcp", "bind": address}}, "plugins": _PLUGINS})
        await broker.start()
        return broker

    threading.Thread(target=loop.run_forever, name="broker", daemon=True).start()
    broker = asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield f"mqtt://{address}"
    finally:
        asyncio.run_coroutine_threadsafe(broker.shutdown(), loop).exception()
