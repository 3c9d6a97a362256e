"""Jira's export files. Each reader turns a file into payloads shaped like Jira's REST replies.

The one converter then reads those, so an import gives the same records as a sync.
"""
