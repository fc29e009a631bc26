"""An answer as words, sentences and claims, each with its offsets."""
