"""Put a decision before several AI models: they argue, and code checks their evidence."""

__version__ = "0.1.0"
