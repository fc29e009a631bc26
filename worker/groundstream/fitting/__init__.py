"""Fit a profile's heads and thresholds."""
