"""Talking to a broker, from one thread: connecting, receiving, and sending with nothing lost."""
