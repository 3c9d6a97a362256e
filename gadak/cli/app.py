"""The list of commands. Each imports what it needs when it runs, so that all of them start fast."""

from typing import Annotated

import typer

from gadak.base.version import __version__
from gadak.cli import (
    demo,
    events,
    export,
    fields,
    forecast,
    init,
    issue,
    mcp,
    rederive,
    report,
    schema,
    search,
    sql,
    status,
    sync,
    verify,
    views,
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gadak {__version__}")
        raise typer.Exit


@app.callback()
def _gadak(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Mirror Jira into one SQLite file, and ask in SQL what JQL cannot. Start with `gadak demo`."""


app.command()(demo.demo)
app.command()(init.init)
app.command()(sync.sync)
app.command()(sql.sql)
app.command()(search.search)
app.command()(schema.schema)
app.command()(mcp.mcp)
app.command()(issue.issue)
app.add_typer(views.app, name="views")
app.command()(report.report)
app.command()(forecast.forecast)
app.add_typer(export.app, name="export")
app.add_typer(events.app, name="events")
app.command()(fields.fields)
app.command()(status.status)
app.command()(verify.verify)
app.command()(rederive.rederive)
