from gadak.base import mirror_file
from gadak.base.wording import counted
from gadak.cli import options
from gadak.cli.collector import collect_seldom
from gadak.cli.messages import say
from gadak.cli.progress import progress


def rederive(db: options.Db = None, config_file: options.ConfigFile = None) -> None:
    """Compute every derived field again from the mirror alone, as after a change of config."""
    from gadak.config.file import load_config
    from gadak.store.database import open_mirror
    from gadak.sync.rederive import rederive

    config, path = load_config(config_file), mirror_file.locate(db)
    mirror_file.require(path)
    collect_seldom()
    with open_mirror(path) as mirror, progress() as shown:
        count = rederive(mirror, config, shown)
    say(f"Derived {counted(count, 'issues')} again.")
