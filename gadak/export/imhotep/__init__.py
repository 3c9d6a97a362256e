"""Imhotep's actions and issues files, from the mirror alone. docs/IMHOTEP.md has the format."""
