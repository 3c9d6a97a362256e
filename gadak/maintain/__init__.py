"""Checking, repairing and opening a mirror that already exists."""
