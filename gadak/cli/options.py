"""Options that several commands share."""

from typing import Annotated

from typer import Option

Db = Annotated[
    str | None,
    Option(metavar="PATH", help="The mirror. Default: $GADAK_DB, else $GADAK_HOME/mirror.db."),
]
ConfigFile = Annotated[
    str | None,
    Option("--config", metavar="PATH", help="The settings. Default: $GADAK_HOME/config.toml."),
]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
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
NoHeader = Annotated[bool, Option("--no-header", help="Leave out the column names.")]
Props = Annotated[
    str | None,
    Option("--props", "-p", metavar="FILE", help="The Imhotep builder's .properties file."),
]
# Accepted and ignored, so that the builder's command line works.
BuilderBatchSize = Annotated[int | None, Option("--jiraBatchSize", "-jb", min=1, hidden=True)]
