"""Dashboards from Mode's REST API."""
