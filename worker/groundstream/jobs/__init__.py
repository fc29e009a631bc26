"""Score in other processes, so that all cores work and no record can hang or crash the caller."""
