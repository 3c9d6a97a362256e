"""Turning rich text into plain text, and finding what that text refers to."""
