"""An optional second opinion from a language model behind an OpenAI-compatible endpoint."""
