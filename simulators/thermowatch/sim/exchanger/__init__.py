"""A simulated coil in an air handler."""

from thermowatch.sim.exchanger.handler import AirHandler

SIMULATOR = AirHandler
