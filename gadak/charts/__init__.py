"""Charts. `model` describes one, `choose` makes one from an answer, and `html` and `image` draw."""
