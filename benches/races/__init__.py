"""What features.py times. Each module lists its races in `RACES`."""
