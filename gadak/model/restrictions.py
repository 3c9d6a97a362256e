"""Who may see a comment or a worklog. Everything that shows one marks it with this.

`gadak search` imports this at start-up, so it stands apart from the schema, which is slow to load.
"""

# SQL on a row of `worklogs`. It gives `role Staff` or `group hr`, or NULL if no limit is known.
WORKLOG_RESTRICTION = """nullif(trim(coalesce(nullif(visibility_type, 'unknown'), '')
        || ' ' || coalesce(visibility_value, '')), '')"""
# The same on a row of `comments`, where a service desk's internal note gives `internal`.
COMMENT_RESTRICTION = f"coalesce({WORKLOG_RESTRICTION}, CASE jsd_public WHEN 0 THEN 'internal' END)"
