"""The full-screen views: the home screen, and a run as it happens."""
