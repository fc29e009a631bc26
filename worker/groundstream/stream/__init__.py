"""The worker's loop and its kafka-python adapters."""
