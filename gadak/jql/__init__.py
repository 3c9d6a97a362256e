"""JQL, Jira's query language: its parser, and its compiler to SQL.

`parser` turns text into a `tree`. `selection` is the way into the compiler: it joins a query, a
filter and a board, and writes the whole statement. `compiler` walks the tree, `fields` says where a
field's values are, and `comparisons`, `history`, `text_search` and `issue_sets` write the clauses.

`history`, `links` and `text_search` are imported where they are used, so that a simple query starts
without loading them.
"""
