"""The records and catalogs that sources hand to the store. Standard library only."""
