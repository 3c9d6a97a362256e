"""JQL, Jira's query language: its parser, and its compiler to SQL."""
