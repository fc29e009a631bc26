"""Verdicts become rates, alerts and a page. Nothing here imports torch."""
