"""Tool results as text and facts, and the evidence that each turn had."""
