"""The HTTP client that all sources share."""
