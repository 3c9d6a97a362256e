"""Advice on a query that failed, or that runs but cannot mean what it says."""
