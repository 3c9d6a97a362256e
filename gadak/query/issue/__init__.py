"""`gadak issue`: all that the mirror knows about one item, as data and as text."""
