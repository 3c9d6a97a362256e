"""What changed in a selection of issues between two times. `answer.compare` is the way in."""
