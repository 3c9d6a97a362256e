"""Store events, and fold them into objects. Needs no Jira.

A repeated event changes nothing. A bad one is named, the others are kept, and the exit code
is 1.
"""

import sys
from io import BufferedIOBase
from typing import cast

from gadak.base import mirror_file, times
from gadak.base.commands import Argument, command
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.events._writing import RULES, print_summary, writing
from gadak.config.file import load_config
from gadak.events.ingest import EventRun
from gadak.events.inputs import EventInputs


@command(
    Argument(
        "files",
        type=list,
        required=True,
        metavar="FILE...",
        help="One event, an array or JSON Lines; - reads stdin.",
    ),
    RULES,
    options.JSON,
    options.DB,
    options.CONFIG_FILE,
)
def run(
    files: list[str], rules: str | None, as_json: bool, db: str | None, config_file: str | None
) -> int:
    wait_days = load_config(config_file).events.wait_days
    reduce_garbage_collection()
    with EventInputs(say) as inputs:
        inputs.add(files, lambda: cast(BufferedIOBase, sys.stdin.buffer))
        with writing(mirror_file.locate(db)) as mirror:
            summary = EventRun(mirror, times.now(), wait_days).ingest(inputs.events(), rules)
    summary.problems[:0] = inputs.faults
    return print_summary(
        f"{counted(summary.new, 'new events')}, {summary.repeated:,} repeated", summary, as_json
    )
