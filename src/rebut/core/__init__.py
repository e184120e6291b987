"""The floor, and the types and interfaces that meet there. Imports no SDK, UI or database."""
