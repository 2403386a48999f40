"""The long-running service: broker, storage and HTTP around the engine."""
