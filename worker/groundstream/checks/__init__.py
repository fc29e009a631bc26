"""Check an answer's values, flags, outcomes and offers against all of its evidence, with no model."""
