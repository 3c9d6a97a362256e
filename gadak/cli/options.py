"""Options that several commands share."""

import logging
from typing import Annotated

from typer import Context, Option

from gadak.cli.messages import say


class _StderrHandler(logging.Handler):
    """Prints like every other message, so that a line does not tear the progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


def show_log(context: Context, asked: bool) -> bool:
    """Show gadak's own log until the command ends. Libraries' logs stay off: they hold headers."""
    if asked:
        handler = _StderrHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
        logger = logging.getLogger("gadak")
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        context.call_on_close(lambda: logger.removeHandler(handler))
        context.call_on_close(lambda: logger.setLevel(logging.NOTSET))
    return asked


Db = Annotated[
    str | None,
    Option(
        metavar="PATH",
        help="The mirror. Default: that of --profile, else $GADAK_DB, else $GADAK_HOME/mirror.db.",
    ),
]
ConfigFile = Annotated[
    str | None,
    Option(
        "--config",
        metavar="PATH",
        help="The settings. Default: those of --profile, else $GADAK_HOME/config.toml.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON, one object per line.")]
Url = Annotated[
    str | None, Option(metavar="URL", help="The Jira site. Default: $JIRA_URL, else the config.")
]
User = Annotated[
    str | None, Option(metavar="NAME", help="The login. Default: $JIRA_USER, else the config.")
]
Projects = Annotated[
    list[str] | None,
    Option("--project", metavar="KEY", help="Only this project. Repeat it, or use commas."),
]
Source = Annotated[
    str | None, Option(metavar="NAME", help="Only this source: jira, confluence or mode.")
]
Verbose = Annotated[
    bool,
    Option("--verbose", callback=show_log, help="Show each request, its status, time and retries."),
]
NoHeader = Annotated[bool, Option("--no-header", help="Leave out the column names.")]
Csv = Annotated[bool, Option("--csv", help="Print CSV.")]
AllowFormulas = Annotated[
    bool,
    Option(
        "--allow-formulas",
        help="In CSV and .tsv files, put no ' before text that starts with = + - @.",
    ),
]
Out = Annotated[
    str | None,
    Option(metavar="FILE", help="Write a file: .xlsx, .parquet, .csv, .tsv or .jsonl."),
]
Params = Annotated[
    list[str] | None,
    Option("--param", metavar="NAME=VALUE", help="The value of :NAME in the query."),
]
Attach = Annotated[
    list[str] | None,
    Option(metavar="NAME=PATH", help="Also read this mirror, as NAME.issues and so on."),
]
# The lens options, which become a `gadak.query.lens.Lens`.
AsOf = Annotated[
    str | None,
    Option(metavar="TIME", help="Answer as at this time: 2026-03-01 (00:00 UTC), or 30d ago."),
]
Every = Annotated[
    str | None,
    Option(metavar="STEP", help="Answer as at each day, week or month from --since on."),
]
Since = Annotated[
    str | None, Option(metavar="TIME", help="The first time for --every: 2026-01-01, or 13w ago.")
]
Until = Annotated[
    str | None, Option(metavar="TIME", help="The last time for --every. Default: now.")
]
Jql = Annotated[
    str | None,
    Option("--jql", metavar="JQL", help="Only the issues that match this JQL or pasted link."),
]
Filter = Annotated[
    str | None,
    Option("--filter", metavar="FILTER", help="Only a saved filter's issues, by name, id or link."),
]
Board = Annotated[
    str | None,
    Option("--board", metavar="BOARD", help="Only a board's issues, by name, id or link."),
]
Props = Annotated[
    str | None,
    Option("--props", "-p", metavar="FILE", help="The Imhotep builder's .properties file."),
]
# Accepted and ignored, so that the builder's command line works.
BuilderBatchSize = Annotated[int | None, Option("--jiraBatchSize", "-jb", min=1, hidden=True)]
