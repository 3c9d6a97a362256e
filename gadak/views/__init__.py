"""A local page that lists chosen issues."""
