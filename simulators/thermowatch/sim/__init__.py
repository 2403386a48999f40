"""Simulated plants. Each kind has a module or package here, of its name, with a `SIMULATOR` class."""
