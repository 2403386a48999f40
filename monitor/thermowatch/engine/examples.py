"""A commented plant file with one asset of each chosen kind."""

from collections.abc import Sequence

from thermowatch.engine.kinds import load_kind

_HEAD = """\
# A thermowatch plant file. Change the topics, fields, units and sizes to your own,
# then see what arrives with `thermowatch check`.

clock = "{clock}"  # "wall" for a live plant; "feed" for data played faster than life

[mqtt]
url = "{url}"

[http]
listen = "{listen}"  # metrics and the status page

[storage]
dir = "state"  # the journal and what is learned, relative to this file
"""
_ASSET = """
[sources.{name}]
topic = "plant/{name}"
format = "json"  # or value, kepware, opcua, tasmota, telegraf, influx, sparkplug
time = "time"    # the field with the sample's time; without it, the time of arrival

[assets.{name}]  # {help}
kind = "{name}"
source = "{name}"
{example}
"""


def example_plant(
    kinds: Sequence[str], clock: str = "wall", url: str = "mqtt://127.0.0.1:1883", listen: str = "127.0.0.1:9873"
) -> str:
    assets = (_ASSET.format(name=k.name, help=k.help, example=k.example.strip()) for k in map(load_kind, kinds))
    return _HEAD.format(clock=clock, url=url, listen=listen) + "".join(assets)
