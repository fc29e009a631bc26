"""Tool results, sources and messages, as indexed facts."""
