"""Make every object again from the stored events. If a rule fails, nothing changes."""

from gadak.base import mirror_file, times
from gadak.base.commands import Option, command
from gadak.base.memory import reduce_garbage_collection
from gadak.cli.common import options
from gadak.cli.events._writing import RULES, print_summary, writing
from gadak.config.file import load_config
from gadak.events.ingest import EventRun


@command(
    RULES,
    Option("--keep-going", type=bool, help="Pass over the events that a rule fails on."),
    options.JSON,
    options.DB,
    options.CONFIG_FILE,
)
def run(
    rules: str | None, keep_going: bool, as_json: bool, db: str | None, config_file: str | None
) -> int:
    wait_days, path = load_config(config_file).events.wait_days, mirror_file.locate(db)
    mirror_file.require(path)
    reduce_garbage_collection()
    with writing(path) as mirror:
        summary = EventRun(mirror, times.now(), wait_days).rebuild(rules, keep_going=keep_going)
    done = f"Rebuilt by {rules}" if rules else "Rebuilt by the stored rules (--rules reads others)"
    return print_summary(done, summary, as_json)
