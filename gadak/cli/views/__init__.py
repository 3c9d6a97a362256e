"""Look at issues in a browser."""
