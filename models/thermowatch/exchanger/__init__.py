"""An air-to-liquid coil: its regime, its heat rate and its health."""
