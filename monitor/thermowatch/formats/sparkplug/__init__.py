"""Sparkplug B. The field is `<group>/<node>/<device>/<metric>`, or `<group>/<node>/<metric>` for a node's own."""

from thermowatch.formats.sparkplug.host import Sparkplug

FORMAT = Sparkplug
