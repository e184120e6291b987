"""Help for a model that is too small to cite by itself: it picks its quotes, and code writes them out."""
