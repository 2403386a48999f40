"""Properties of air and water, as plain functions in SI units with temperatures in °C."""
