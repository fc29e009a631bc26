"""Write verdicts back to the tracing tools where people look."""
