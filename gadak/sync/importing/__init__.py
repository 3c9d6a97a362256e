"""The steps of `gadak import`, which makes a mirror from Jira's export files and needs no site."""
