"""Profiles: their fitted parts, their version, and how older ones are opened."""
