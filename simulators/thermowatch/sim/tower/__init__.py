"""A simulated cooling tower with its plume, its weather and the stations around it."""

from thermowatch.sim.tower.simulator import TowerSimulator
from thermowatch.sim.tower.weather import Weather

SIMULATOR = TowerSimulator

__all__ = ["SIMULATOR", "Weather"]
