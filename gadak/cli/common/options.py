"""Options that several commands share."""

from gadak.base.commands import Option, OptionGroup, Pairs
from gadak.cli.common.output import Output
from gadak.query.lens import BOARD as BOARD
from gadak.query.lens import FILTER as FILTER
from gadak.query.lens import JQL as JQL
from gadak.query.lens import PROJECTS as PROJECTS
from gadak.query.lens import Lens

DB = Option(
    "--db",
    metavar="PATH",
    help="The mirror. Default: that of --profile, else $GADAK_DB, else $GADAK_HOME/mirror.db.",
    cli_only=True,
)
CONFIG_FILE = Option(
    "--config",
    name="config_file",
    metavar="PATH",
    help="The settings. Default: those of --profile, else $GADAK_HOME/config.toml.",
    cli_only=True,
)
PARAMS = Option(
    "--param",
    name="params",
    type=Pairs,
    metavar="NAME=VALUE",
    help="The value of :NAME in the query.",
    tool_help='Values in place of the defaults, as in {"sprint": "Sprint 12"}.',
)

# The lens: which issues the tables show, and as of when.
SINCE = Option(
    "--since",
    metavar="TIME",
    help="The first time for --every: 2026-01-01, or 13w ago.",
    tool_help="The first time for `every`, such as 13w (ago).",
)
LENS = OptionGroup(
    "lens",
    Lens,
    Option(
        "--attach",
        type=list,
        metavar="NAME=PATH",
        help="Also read a CSV file as the table NAME, or a mirror as NAME.issues and so on.",
        cli_only=True,
    ),
    Option(
        "--encoding",
        metavar="NAME",
        help="The encoding of the attached CSV files. Default: UTF-8.",
        cli_only=True,
    ),
    Option(
        "--as-of",
        metavar="TIME",
        help="Answer as at this time: 2026-03-01 (its midnight), or 30d ago.",
        tool_help="Answer as at this time: 2026-03-01, an ISO time, or 30d (ago).",
    ),
    Option(
        "--every",
        metavar="STEP",
        help="Answer as at each day, week, month, quarter or year from --since.",
        tool_help="For a trend: day, week, month, quarter or year, from `since` on.",
    ),
    SINCE,
    Option(
        "--until",
        metavar="TIME",
        help="The last time for --every. Default: now.",
        tool_help="The last time for `every`. Default: now.",
    ),
    JQL,
    FILTER,
    BOARD,
)
NARROWING_LENS = LENS.only("jql", "filter", "board")

# How rows are written.
JSON = Option("--json", name="as_json", type=bool, help="Print JSON, one object per line.")
NO_HEADER = Option("--no-header", type=bool, help="Leave out the column names.")
OUTPUT = OptionGroup(
    "output",
    Output,
    JSON,
    Option("--csv", name="as_csv", type=bool, help="Print CSV."),
    NO_HEADER,
    Option(
        "--allow-formulas",
        type=bool,
        help="In CSV and .tsv files, put no ' before text that starts with = + - @.",
    ),
    Option(
        "--out",
        metavar="FILE",
        help="Write a file: .xlsx, .parquet, .csv, .tsv, .jsonl, .md, or a chart as .png, .svg"
        " or .html.",
        cli_only=True,
    ),
    Option(
        "--chart",
        type=("line", "bar", "area", "table"),
        help="The kind of chart for --out. Default: the one that fits the result.",
        cli_only=True,
    ),
    Option("--title", metavar="TEXT", help="The chart's title.", cli_only=True),
)
FAIL_IF_ANY = Option(
    "--fail-if-any",
    type=bool,
    help="Exit with 3 if there is a row, for an alert or a gate.",
    cli_only=True,
)

# Talking to a site.
URL = Option("--url", metavar="URL", help="The Jira site. Default: $JIRA_URL, else the config.")
USER = Option("--user", metavar="NAME", help="The login. Default: $JIRA_USER, else the config.")
SOURCE = Option("--source", metavar="NAME", help="Only this source: jira, confluence or mode.")
VERBOSE = Option("--verbose", type=bool, help="Show each request, its status, time and retries.")

# The Imhotep builder's command line.
PROPS = Option("--props", "-p", metavar="FILE", help="The Imhotep builder's .properties file.")
# Accepted and ignored, so that the builder's command line works.
BUILDER_BATCH_SIZE = Option(
    "--jiraBatchSize", "-jb", name="_batch_size", type=int, min=1, hidden=True
)
