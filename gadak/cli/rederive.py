"""Compute every derived field again from the mirror alone, as after a change of config."""

from gadak.base import mirror_file
from gadak.base.commands import command
from gadak.base.memory import reduce_garbage_collection
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.cli.common.progress import progress
from gadak.config.file import load_config
from gadak.sync.issues import rederive
from gadak.sync.upgrade import writable_mirror


@command(options.DB, options.CONFIG_FILE)
def run(db: str | None, config_file: str | None) -> None:
    config, path = load_config(config_file), mirror_file.locate(db)
    mirror_file.require(path)
    reduce_garbage_collection()
    with progress() as shown, writable_mirror(path, shown) as mirror:
        count = rederive(mirror, config, shown)
    say(f"Derived {counted(count, 'issues')} again.")
