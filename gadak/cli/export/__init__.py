"""Write the mirror out for other tools."""

from gadak.base.commands import Option

INCLUDE_RESTRICTED = Option(
    "--include-restricted",
    type=bool,
    help="Keep restricted comments, issues with a security level, and e-mail addresses.",
)
QUIET = Option("--quiet", type=bool, help="Print only errors and warnings.")
