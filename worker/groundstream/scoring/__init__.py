"""From each branch's features to one calibrated score, a status and typed spans."""
