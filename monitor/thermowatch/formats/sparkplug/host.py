"""The host's side of Sparkplug B: births, data and deaths, as readings that hold until they are withdrawn."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from thermowatch.formats.base import NOT_A_NUMBER, Fields, Format, Reading, Rejected, Want
from thermowatch.formats.presence import OFFLINE
from thermowatch.formats.quality import quality_fault
from thermowatch.formats.readings import MAX_TEXT_LENGTH
from thermowatch.formats.source import SPARKPLUG_NAMESPACE, Source
from thermowatch.formats.sparkplug import payload as wire
from thermowatch.formats.sparkplug.edge import Edges, rebirth_request
from thermowatch.formats.sparkplug.node import STEP_S, Node, Tag
from thermowatch.formats.sparkplug.payload import AWAITING_BIRTH
from thermowatch.formats.sparkplug.sequence import SEQ_COUNT
from thermowatch.formats.texts import with_unit
from thermowatch.formats.times import MAX_AHEAD_S
from thermowatch.learning.state import State

REBIRTH_INTERVAL_S = 300.0
MISSED = "a change may have been missed"

_CLOCK_SLACK_S = 1.0
_TOPIC = re.compile(r"spBv1\.0/([^/]+)/[ND](BIRTH|DATA|DEATH|CMD)/([^/]+)(?:/([^/]+))?")


@dataclass(slots=True)
class _Post:
    """One message, and where it is from."""

    node: Node
    node_name: str
    device: str
    payload: Any
    sent_s: float
    arrival_s: float

    @property
    def prefix(self) -> str:
        return f"{self.node_name}/{self.device}/" if self.device else f"{self.node_name}/"

    @property
    def seq(self) -> int | None:
        return self.payload.seq if self.payload.HasField("seq") else None


class Sparkplug(Format):
    saved = ("newest_s", "texts")
    reports_deaths = True

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.newest_s = -math.inf  # the time on the latest message of any node
        self._nodes: dict[str, Node] = {}  # only those that the plant file wants something of
        self._requests: dict[str, tuple[str, bytes]] = {}
        self._edges = Edges()

    def want(self, field: str, use: Want) -> None:
        self.wanted[field] = use
        self._nodes.setdefault("/".join(field.split("/")[:2]), Node()).tags.setdefault(field, Tag())

    def data_filter(self) -> str | None:
        """All of a node's messages, however narrow the filter: its births, deaths and sequence need them."""
        if not self.source.topic:
            return None
        _, group, _, node = [*self.source.topic.replace("#", "+").split("/"), "+", "+", "+"][:4]
        return f"{SPARKPLUG_NAMESPACE}/{group}/+/{node}/#"

    def encode(self, time_s: float, fields: Fields) -> list[tuple[str, bytes]]:
        return self._edges.encode(time_s, fields)

    def _decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        parts = _TOPIC.fullmatch(topic)
        if parts is None or parts[2] == "CMD":
            return []
        verb, name = parts[2], f"{parts[1]}/{parts[3]}"
        message = wire.parse_payload(payload)
        node = self._nodes.get(name) or Node()
        post = _Post(node, name, parts[4] or "", message, wire.stamp_s(message) or arrival_s, arrival_s)
        for metric in message.metrics:  # refuse before anything has changed
            if metric.HasField("template_value"):
                list(wire.leaves(wire.name_of(metric), metric))
        if verb == "DEATH" and not post.device:
            return self._node_death(post)
        if message.timestamp and node.sequence.is_repeat(topic, payload, verb == "BIRTH"):
            raise Rejected("repeated", f"{topic} was delivered again")
        self.newest_s = post.sent_s
        if verb == "BIRTH" and not post.device:
            node.resume(nothing_missed=False)
            node.sequence.restart(post.seq, post.sent_s)
            node.bd_seq, node.had_break = _bd_seq(message), False
            node.aliases.clear()
            return self._birth(post)
        return self._in_sequence(verb, post)

    def _in_sequence(self, verb: str, post: _Post) -> list[Reading]:
        node, sequence = post.node, post.node.sequence
        resumed = node.resume(nothing_missed=sequence.goes_on_with(post.seq))
        had_gap = bool(sequence.missing)
        node.had_break = node.had_break or (post.seq is not None and post.seq == sequence.seq)
        place = sequence.place(post.seq, post.sent_s)
        node.had_break = node.had_break or place == "old"
        if place == "old" and verb == "DATA":
            self._ask_for_births(post.node_name, post.arrival_s)
            raise Rejected("out_of_order", f"{post.node_name} has sent later data already")
        if sequence.missing and not had_gap:
            for tag in node.tags.values():
                tag.since_gap = False
        if verb == "BIRTH":
            readings = self._birth(post)
        elif verb == "DATA":
            readings = self._data(post, in_order=place == "next")
        else:
            node.aliases.pop(post.device, None)
            readings = node.withdraw(self._now_s(post), OFFLINE, lambda tag: tag.device == post.device)
        if sequence.take_loss() and node.tags:
            node.had_break = True
            readings += node.withdraw(self._now_s(post), MISSED, lambda tag: not tag.since_gap)
            self._lack("gap", f"messages of {post.node_name} were lost", post)
        return resumed + readings

    def _birth(self, post: _Post) -> list[Reading]:
        node, aliases, needed = post.node, {}, set()
        readings: list[Reading] = []
        for metric in post.payload.metrics:
            name = wire.name_of(metric)
            made = self._readings(post, name, metric, metric.datatype, is_birth=True)
            readings += made
            if metric.HasField("alias"):
                aliases[metric.alias] = [name, metric.datatype]
                if any(field in node.tags for field, *_ in made):
                    needed.add(metric.alias)
        born = {id(node.tags[field]) for field, *_ in readings if field in node.tags}
        node.learn_aliases(post.device, aliases, needed, bool(born))
        # A node's birth ends what its devices had. That is put just before it, so that their births follow at once.
        return readings + node.withdraw(
            self._now_s(post) - STEP_S,
            "not in the birth" if post.device else AWAITING_BIRTH,
            lambda tag: id(tag) not in born and post.device in ("", tag.device),
        )

    def _data(self, post: _Post, in_order: bool) -> list[Reading]:
        aliases = post.node.aliases.get(post.device)
        readings: list[Reading] = []
        unknown = False
        for metric in sorted(post.payload.metrics, key=lambda metric: metric.timestamp):
            known = aliases.get(metric.alias) if aliases and metric.HasField("alias") else None
            name, datatype = known or (wire.name_of(metric), 0)
            if name:
                readings += self._readings(post, name, metric, datatype, in_order=in_order)
            unknown = unknown or not name
        unheard = [f for f, tag in post.node.tags.items() if not tag.holds and f.startswith(post.prefix)]
        if unheard and aliases is None:
            self._lack("awaiting_birth", f"no birth of {post.prefix[:-1]} has been seen", post)
            if unknown:
                for field in unheard:
                    tag = post.node.tags[field]
                    tag.stamp_s = max(self._now_s(post), tag.stamp_s + STEP_S)
                    readings.append((field, tag.stamp_s, None, AWAITING_BIRTH))
        return readings

    def _readings(
        self, post: _Post, name: str, outer: Any, datatype: int, is_birth: bool = False, in_order: bool = True
    ) -> list[Reading]:
        readings = []
        for path, metric in wire.leaves(name, outer):
            field = post.prefix + path
            tag = post.node.tags.get(field)
            is_label = tag is not None and self.wanted[field].label
            if (metric.is_historical or outer.is_historical) and not is_label:
                if tag is not None:
                    self.trouble = ("historical", f"{field!r} came as history, which is not the current value")
                continue
            declared = metric.datatype or (datatype if metric is outer else 0) or (tag.datatype if tag else 0)
            value, fault = wire.value_of(metric, declared)
            fault = fault or quality_fault(wire.property_of(metric, "Quality"), self.source.quality_codes or "opcda")
            own_s = wire.stamp_s(metric) or wire.stamp_s(outer) or post.sent_s
            # A birth vouches for its values now, however long ago they last changed. A label keeps its own time.
            made = self.texts.reading(field, post.sent_s if is_birth and not is_label else own_s, value, fault)
            if tag is not None:
                tag.device, tag.datatype = post.device, declared
                made = self._in_wanted_unit(made, tag, metric, is_birth)
                if not is_label:
                    made = self._as_current(post, tag, made, own_s, is_birth, in_order)
            readings.append(made)
        return readings

    def _in_wanted_unit(self, made: Reading, tag: Tag, metric: Any, is_birth: bool) -> Reading:
        key = "engUnit" if self.source.unit_field is None else self.source.unit_field
        if isinstance(unit := wire.property_of(metric, key), str):
            tag.unit = unit[:MAX_TEXT_LENGTH]
            self.unmet.clear()
        elif is_birth or not key:
            tag.unit = ""
        return self.texts.settle([with_unit(made, tag.unit)])[0] if tag.unit or made[3] else made

    def _as_current(self, post: _Post, tag: Tag, made: Reading, own_s: float, birth: bool, in_order: bool) -> Reading:
        """A value holds until the next, so a change must not be lost to a stamp that the engine would refuse."""
        field, time_s, value, fault = made
        time_s = time_s or own_s
        clock_set_back = in_order and post.sent_s < tag.own_s
        if own_s < tag.own_s and not (birth or clock_set_back):
            return field, min(time_s, tag.stamp_s), value, fault
        now_s = post.sent_s if self.by_feed else post.arrival_s
        if time_s > now_s + MAX_AHEAD_S:
            own_s, time_s, value, fault = tag.own_s, self._now_s(post), None, "clock ahead"
        elif post.sent_s < tag.stamp_s - _CLOCK_SLACK_S:  # the node's clock is behind what we have stamped
            time_s = now_s
        elif not self.by_feed:  # a change that has arrived has happened, though the node's clock is a little ahead
            time_s = min(time_s, now_s)
        if tag.stamp_s <= now_s + MAX_AHEAD_S:  # one stamp far ahead must not drag the later ones after it
            time_s = max(time_s, tag.stamp_s + STEP_S)
        tag.own_s, tag.stamp_s, tag.holds, tag.since_gap = own_s, time_s, fault in (None, NOT_A_NUMBER), True
        tag.value = value
        return field, time_s, value, fault

    def _node_death(self, post: _Post) -> list[Reading]:
        node, bd_seq = post.node, _bd_seq(post.payload)
        if bd_seq is not None and node.bd_seq is not None:
            sessions_back = (node.bd_seq - bd_seq) % SEQ_COUNT
            if 0 < sessions_back < SEQ_COUNT // 2:
                # A node that restarts counts anew. If we may have missed that, it must show that it lives.
                if (node.had_break or node.sequence.missing) and (sessions_back > 1 or not bd_seq):
                    return node.suspend(OFFLINE)
                raise Rejected("out_of_order", f"the death of an earlier session of {post.node_name}")
            node.bd_seq = bd_seq
        node.resume(nothing_missed=False)
        node.aliases.clear()
        node.sequence.restart(None, -math.inf)
        # The will was written when the node connected, so its own time says nothing.
        return node.withdraw(self.newest_s + STEP_S if self.by_feed else post.arrival_s, OFFLINE)

    def _now_s(self, post: _Post) -> float:
        return post.sent_s if self.by_feed else min(post.sent_s, post.arrival_s)

    def set_back(self, stamps_s: Mapping[str, float]) -> None:
        for node in self._nodes.values():
            for field, tag in node.tags.items():
                tag.stamp_s = min(tag.stamp_s, stamps_s.get(field, math.inf))

    def withdraw_all(self) -> None:
        for node in self._nodes.values():
            node.withdraw(-math.inf, OFFLINE)
            node.suspended = []

    def connected(self, time_s: float, session_kept: bool) -> list[Reading]:
        """Data comes at QoS 0, which no broker keeps for us. A death comes at QoS 1, and goes with the session."""
        for name, node in self._nodes.items():
            node.aliases_in_doubt = node.aliases_in_doubt or not session_kept
            if not self.by_feed:
                self._ask_for_births(name, time_s)
        return [one for node in self._nodes.values() for one in node.suspend(MISSED)]

    def _lack(self, outcome: str, cause: str, post: _Post) -> None:
        advice = "" if self.source.rebirth else "; restart the node, or let us ask it with rebirth = true"
        self.trouble = (outcome, cause + advice)
        self._ask_for_births(post.node_name, post.arrival_s)

    def _ask_for_births(self, name: str, now_s: float) -> None:
        node = self._nodes.get(name)
        if self.source.rebirth and node and abs(now_s - node.asked_s) >= REBIRTH_INTERVAL_S:
            request = rebirth_request(name, now_s)
            if self.has_data_on(request[0]):
                node.asked_s, self._requests[name] = now_s, request

    def take_requests(self) -> list[tuple[str, bytes]]:
        requests = list(self._requests.values())
        self._requests.clear()
        return requests

    def state(self) -> State:
        return super().state() | {"nodes": {name: node.state() for name, node in self._nodes.items()}}

    def restore(self, state: State) -> None:
        super().restore(state)
        for name, node in self._nodes.items():
            if name in state["nodes"]:
                node.restore(state["nodes"][name])


def _bd_seq(payload: Any) -> int | None:
    return next((m.long_value or m.int_value for m in payload.metrics if m.name == b"bdSeq"), None)
