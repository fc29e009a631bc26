"""Measure a profile on labelled turns."""
