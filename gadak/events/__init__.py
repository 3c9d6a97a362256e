"""Eiffel events, and the objects that rules aggregate from them."""
