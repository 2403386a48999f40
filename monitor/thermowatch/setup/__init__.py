"""Setting up: a plant file drafted from a plant's own data, and what `check` says of a wiring."""
