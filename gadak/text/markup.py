"""Jira's rich text as plain text, whichever of its two formats it is in."""

from gadak.text.adf import MAX_ADF_DEPTH, TOO_DEEP, flatten_adf
from gadak.text.plain_text import Text
from gadak.text.wiki import flatten_wiki

__all__ = ["MAX_ADF_DEPTH", "TOO_DEEP", "flatten"]


def flatten(value: object) -> Text:
    """Turn a Cloud document or Data Center's wiki markup into plain text.

    Raises ValueError for a document that is nested too deeply.
    """
    if not value:
        return Text("", [])
    return flatten_adf(value) if isinstance(value, dict) else flatten_wiki(str(value))
