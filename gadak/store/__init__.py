"""The schema, and every write to the mirror."""
