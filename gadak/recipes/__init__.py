"""Named queries: those that ship with gadak, and the user's own."""
