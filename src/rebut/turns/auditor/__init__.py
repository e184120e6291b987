"""The auditor: who it is, what it is shown, how it is called, and when in a run."""
