"""A commented plant file with one asset of each chosen example."""

from collections.abc import Sequence

from thermowatch.contract import Example
from thermowatch.engine.kinds import KIND_NAMES, load_kind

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
kind = "{kind}"
source = "{name}"
{example}
"""


def examples() -> dict[str, tuple[str, Example]]:
    """Each with its kind, by name. A kind's first example has the kind's own name."""
    return {
        example.name: (kind.name, example)
        for kind in map(load_kind, KIND_NAMES)
        for example in (Example(kind.name, kind.help, kind.example), *kind.more_examples)
    }


def example_plant(
    names: Sequence[str], clock: str = "wall", url: str = "mqtt://127.0.0.1:1883", listen: str = "127.0.0.1:9873"
) -> str:
    chosen = map(examples().__getitem__, names)
    assets = (_ASSET.format(name=e.name, kind=kind, help=e.help, example=e.text.strip()) for kind, e in chosen)
    return _HEAD.format(clock=clock, url=url, listen=listen) + "".join(assets)
