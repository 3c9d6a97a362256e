"""The list of commands. Each imports what it needs when it runs, so that all of them start fast."""

from typing import Annotated

import typer

from gadak.base.version import __version__
from gadak.cli import (
    ask,
    demo,
    events,
    export,
    importing,
    init,
    maintain,
    queries,
    report,
    status,
    sync,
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
    # This is here for the help alone: `cli.profile` takes it out before typer sees it.
    _profile: Annotated[
        str | None,
        typer.Option(
            "--profile",
            metavar="NAME",
            help="Use the config and mirror kept under this name. Every command takes it."
            " Default: $GADAK_PROFILE.",
        ),
    ] = None,
) -> None:
    """Mirror Jira into one SQLite file, and ask in SQL what JQL cannot. Start with `gadak demo`."""


app.command()(demo.demo)
app.command()(init.init)
app.command()(sync.sync)
app.command("import")(importing.import_files)
app.command()(queries.sql)
app.command()(queries.jql)
app.command()(queries.recipe)
app.command()(ask.search)
app.command()(ask.similar)
app.command()(ask.schema)
app.command()(ask.mcp)
app.command()(ask.issue)
app.add_typer(report.views, name="views")
app.command()(report.report)
app.command()(report.forecast)
app.add_typer(export.app, name="export")
app.add_typer(events.app, name="events")
app.command()(ask.fields)
app.command()(status.status)
app.command()(maintain.verify)
app.command()(maintain.repair)
app.command()(maintain.rederive)
