"""Small helpers that every layer uses. They import only the standard library."""
