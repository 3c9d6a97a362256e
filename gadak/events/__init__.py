"""Eiffel events, and the objects that rules fold them into."""
