"""The steps of a sync, the same for every source."""
