"""`power_watts`: the water side and the network, weighted by their errors, and what labels teach them."""

import math
from typing import NamedTuple

from thermowatch.contract import Label, Wiring
from thermowatch.learning.state import Stateful
from thermowatch.online.labels import AwaitingLabels
from thermowatch.online.score import Score
from thermowatch.tower.balance import WATER_METER_SIGMA, Power
from thermowatch.tower.channel import AIR_PRIOR, PLUME_PRIOR, Belief, Channel, Guess
from thermowatch.tower.pace import Pace

NETWORK, POWER = "power_from_network_watts", "power_watts"
_AWAITED_ROWS, _KEEP_EVERY_S = 480, 180.0  # a day at the least
_METER_RULES_S = 86_400.0  # after a metered label, the water side teaches nothing for this long
_WATER_FLOW_NOISE = 0.007
_CONFLICT_SIGMAS = 4.0
_CHANNELS = ("water", "air", "plume")
_FEATURE_COUNTS = (1, len(AIR_PRIOR), len(PLUME_PRIOR))


class Sources(NamedTuple):
    """What is known of the power at one time."""

    water: Power | None  # clearly above zero
    water_is_measured: bool  # False if the cold water is the expected one
    water_is_new: bool
    air: Guess | None
    plume: Guess | None


Beliefs = dict[str, tuple[Guess, Belief]]  # by channel


class Fusion(Stateful):
    saved = (
        "water",
        "air",
        "plume",
        "power_score",
        "network_score",
        "awaiting",
        "kept_s",
        "metered_s",
        "taught_s",
        "water_taught",
    )

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self.water, self.air, self.plume = Channel([WATER_METER_SIGMA]), Channel(AIR_PRIOR), Channel(PLUME_PRIOR)
        self.power_score, self.network_score = Score(), Score()
        self.water_taught = False  # then the network shares the water meter's error
        self.restart()

    def restart(self) -> None:
        self.awaiting = AwaitingLabels(_AWAITED_ROWS)
        self.kept_s = self.metered_s = self.taught_s = -math.inf

    def believe(self, sources: Sources) -> Beliefs:
        water = sources.water
        water_guess = water and Guess(
            math.log(water.watts), math.hypot(water.noise_w / water.watts, _WATER_FLOW_NOISE), (1.0,)
        )
        guesses = zip(_CHANNELS, (water_guess, sources.air, sources.plume), strict=True)
        return {name: (guess, self._channel(name).believe(guess)) for name, guess in guesses if guess}

    def network(self, beliefs: Beliefs, alone: bool = False) -> Power | None:
        """The air channel has the plume among its inputs. `alone` adds the error that it has from its teacher."""
        name = "air" if "air" in beliefs else "plume"
        if name not in beliefs:
            return None
        guess, belief = beliefs[name]
        inherited = self.water.correction.predict((1.0,))[1] if alone and self.water_taught else 0.0
        return Power(math.exp(belief.log_watts), 0.0, math.hypot(self._channel(name).sigma(guess, belief), inherited))

    def fused(self, beliefs: Beliefs) -> Power | None:
        if "water" not in beliefs:
            return self.network(beliefs, alone=True)
        guess, (log_watts, meter_sigma) = beliefs["water"]
        noise = self.water.width.sigma(guess.noise, 0.0)
        if network := self.network(beliefs):
            gap, gap_sigma = math.log(network.watts) - log_watts, math.hypot(noise, network.scale_sigma)
            log_watts += gap * (noise / gap_sigma) ** 2
            noise *= network.scale_sigma / gap_sigma
            if "air" in beliefs and abs(gap) > _CONFLICT_SIGMAS * math.hypot(gap_sigma, meter_sigma):
                noise = min(abs(gap), 3.0) / 1.5  # one side is wrong, so the interval spans both
        return Power(math.exp(log_watts), 0.0, math.hypot(noise, meter_sigma))

    def learn(self, time_s: float, sources: Sources, beliefs: Beliefs, labels: list[Label], pace: Pace) -> None:
        if not sources.water_is_measured:
            beliefs = {name: pair for name, pair in beliefs.items() if name != "water"}
        keep_every_s = 0.0 if pace.is_table else _KEEP_EVERY_S
        if "metered_power" in self._wiring and beliefs and time_s - self.kept_s >= keep_every_s:
            self.awaiting.keep(time_s, _as_row(beliefs))
            self.kept_s = time_s
        for label in sorted(labels):
            if label.signal == "metered_power" and label.value > 0 and pace.is_news(label.time_s, self.metered_s):
                then = self._awaited(label.time_s, max(self._wiring.period_s / 2, keep_every_s))
                then = beliefs if time_s - label.time_s <= self._wiring.period_s / 2 else then
                if then:
                    self.metered_s, self.water_taught = label.time_s, False
                    self._teach(then, math.log(label.value))
        unmetered = abs(time_s - self.metered_s) > _METER_RULES_S
        timely = sources.water_is_new and pace.is_settled(time_s) and pace.is_news(time_s, self.taught_s)
        if "water" in beliefs and len(beliefs) > 1 and unmetered and timely:
            self.taught_s, self.water_taught = time_s, True
            pupils = {name: pair for name, pair in beliefs.items() if name != "water"}
            self._teach(pupils, beliefs["water"][1].log_watts)

    def _awaited(self, time_s: float, within_s: float) -> Beliefs:
        row = self.awaiting.find(time_s, within_s)
        return {} if row is None else _from_row(row.tolist())

    def _teach(self, beliefs: Beliefs, log_watts: float) -> None:
        scored = [(self.network_score, self.network(beliefs))]
        if not self.water_taught:
            scored.append((self.power_score, self.fused(beliefs)))
        for score, power in scored:
            if power:
                score.add(math.exp(log_watts) - power.watts, power.scale_sigma * power.watts)
        for name, (guess, belief) in beliefs.items():
            self._channel(name).learn(guess, belief, log_watts)

    def _channel(self, name: str) -> Channel:
        channel: Channel = getattr(self, name)
        return channel


def _as_row(beliefs: Beliefs) -> list[float]:
    row: list[float] = []
    for name, (guess, belief) in beliefs.items():
        row += [_CHANNELS.index(name), guess.log_watts, guess.noise, *belief, *guess.features[1:]]
    return row


def _from_row(row: list[float]) -> Beliefs:
    beliefs = {}
    while row:
        index, log_watts, noise, believed, model_sigma, *rest = row
        count = _FEATURE_COUNTS[int(index)] - 1
        beliefs[_CHANNELS[int(index)]] = Guess(log_watts, noise, [1.0, *rest[:count]]), Belief(believed, model_sigma)
        row = rest[count:]
    return beliefs
