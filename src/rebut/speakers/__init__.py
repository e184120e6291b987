"""The code that reaches each kind of agent."""
