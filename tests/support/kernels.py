"""Compiles the kernels into their cache, so that workers that start together do not each compile the same ones."""

from tests.support import preloaded  # noqa: F401
from tests.support.replay import HOUR_S, simulated_rows
from thermowatch.engine.examples import example_plant
from thermowatch.engine.kinds import KIND_NAMES, load_kind
from thermowatch.physics.thermocline import fit_sigmoid

if __name__ == "__main__":
    for name in KIND_NAMES:
        load_kind(name).warm_up()
    fit_sigmoid(range(4), [5.0, 6.0, 11.0, 12.0])
    simulated_rows(example_plant(KIND_NAMES), HOUR_S)
