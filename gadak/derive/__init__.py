"""Pure functions from records to derived values: no I/O and no clock."""
