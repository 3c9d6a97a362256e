"""Confluence, on Cloud and Data Center."""
