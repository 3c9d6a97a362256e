"""Who may see a comment. Everything that shows a comment's text marks it with this.

`gadak search` imports this at start-up, so it stands apart from the schema, which is slow to load.
"""

# SQL on a row of `comments`. It gives `role Staff`, `group hr` or `internal`, or NULL for everyone.
COMMENT_RESTRICTION = """coalesce(
        nullif(trim(coalesce(visibility_type, '') || ' ' || coalesce(visibility_value, '')), ''),
        CASE jsd_public WHEN 0 THEN 'internal' END)"""
