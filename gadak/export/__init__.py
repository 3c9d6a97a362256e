"""Writing the mirror out for other tools."""
