"""Ollama, through its native API: the OpenAI-compatible one cannot set the context, and cuts prompts."""
