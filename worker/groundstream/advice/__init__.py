"""What a verdict says beside its status: risk signals, citation checks and scope. None of it needs a model."""
