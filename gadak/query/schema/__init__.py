"""`gadak schema`: what the tables mean, and which names occur in this mirror."""
