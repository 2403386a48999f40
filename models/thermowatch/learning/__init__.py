"""What is fitted in batch and stored: networks, shipped models and saved state."""
