"""Textbook physics, as plain functions on numbers and arrays. Units are SI, with temperatures in °C.

Nothing here keeps state or knows of a plant file. Each function's docstring has its equation, range and source, and an
example that runs as a test.
"""
