"""Compiles the kernels into their cache, so that workers that start together do not each compile the same ones."""

from tests.support import preloaded  # noqa: F401
from tests.support.replay import HOUR_S, simulated_rows
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.service.kernels import warm_up

if __name__ == "__main__":
    warm_up([load_kind(name) for name in KIND_NAMES])
    simulated_rows(example_plant(KIND_NAMES), HOUR_S)
