"""A mechanical-draft cooling tower: its power from water, air and plume, and how well it cools."""
