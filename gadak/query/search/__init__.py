"""`gadak search` and `gadak similar`: finding items by their text."""
