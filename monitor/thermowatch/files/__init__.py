"""Recordings, captures and tables, read as the records that the engine takes."""
