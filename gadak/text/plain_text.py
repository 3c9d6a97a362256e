"""What is left of rich text once its markup is gone."""

from typing import NamedTuple

# A macro's parameters are mostly settings, but the reader of the page sees these.
SHOWN_PARAMETERS = ("title", "subtitle", "heading", "caption", "label", "text", "alt")


class Text(NamedTuple):
    plain: str
    urls: list[str]  # link targets that `plain` does not show
