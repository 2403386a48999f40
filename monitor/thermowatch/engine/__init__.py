"""The engine: records in, results out. It reads no clock and does no I/O, so live and replay agree."""
