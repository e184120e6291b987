"""Model APIs: Anthropic, OpenAI, Google, OpenRouter and OpenAI-compatible servers."""
