"""The user's settings, and the agents that they name."""
