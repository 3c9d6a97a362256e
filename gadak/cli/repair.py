"""Replace a damaged mirror with a sound one that has all that can still be read."""

from gadak.base import mirror_file
from gadak.base.commands import command
from gadak.base.wording import counted
from gadak.cli.common import options
from gadak.cli.common.messages import say
from gadak.maintain.repair import repair


@command(options.DB)
def run(db: str | None) -> None:
    path = mirror_file.locate(db)
    mirror_file.require(path)
    done = repair(path)
    say(f"Rebuilt {path}. The old file is now {done.damaged_file}.")
    for note in done.notes:
        say(note)
    if done.left_behind:
        say(
            f"Of what you added, these could not be copied in full: {', '.join(done.left_behind)}."
            " Keep the old file, which has all that is left of them."
        )
    if not done.incomplete_tables:
        if not done.left_behind:
            say("Every row was kept. You can delete the old file.")
        return
    say(f"These tables may have lost rows: {', '.join(done.incomplete_tables)}.")
    say(f"Kept {counted(done.events, 'events')} and {counted(done.snapshots, 'snapshots')}.")
    if done.needs_sync and done.is_imported:
        say("Next, import the same files again, which brings back what was lost.")
    elif done.needs_sync:
        say("Next, run `gadak sync`, which fetches every item again.")
    if done.needs_events_rebuild:
        say("Run `gadak events rebuild` to aggregate the events again.")
