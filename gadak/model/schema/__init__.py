"""Today's schema, as SQL. Its comments are the text of the data model."""

from importlib import resources

# One file a subject, in the order in which the data model lists them.
SUBJECTS = (
    "items",
    "issues",
    "history",
    "flow",
    "catalogs",
    "calendar",
    "pages",
    "dashboards",
    "events",
    "sync",
    "mirror",
)


def schema_script() -> str:
    """Return the statements that create an empty mirror."""
    folder = resources.files(__package__)
    return "\n".join(folder.joinpath(f"{name}.sql").read_text("utf-8") for name in SUBJECTS)
