"""Figures about issues."""
