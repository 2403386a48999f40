"""The `thermowatch` command."""
