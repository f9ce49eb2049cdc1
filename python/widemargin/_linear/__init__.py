"""The linear machines."""
