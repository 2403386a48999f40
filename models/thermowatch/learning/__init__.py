"""What every kind learns with: saved state, corrections, networks, scores and shipped models."""
