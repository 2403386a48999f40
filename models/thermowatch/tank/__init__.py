"""Stratified storage tanks, cold or hot: the thermocline, what is left, and probes that lie."""
