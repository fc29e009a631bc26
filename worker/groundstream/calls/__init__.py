"""Checks on the tool calls that a turn makes."""
