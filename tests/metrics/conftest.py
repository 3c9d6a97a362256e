from contextlib import closing

import pytest

from gadak.maintain.opening import open_reader
from gadak.metrics import answer
from gadak.metrics.question import Question
from gadak.metrics.selection import Search, select
from gadak.query.lens import Lens


@pytest.fixture
def dialect():
    return "cloud"


@pytest.fixture
def said():
    """The warnings and hints so far."""
    return []


@pytest.fixture
def ask(said):
    """Asks a mirror for metrics, with the options of the command as keywords."""

    def ask(mirror, metrics, by="", *, as_of=None, projects=(), level=None, **options):
        search = Search(*(options.pop(name, None) for name in Search._fields))
        with closing(open_reader(str(mirror.path), Lens(as_of=as_of), said.append)) as db:
            selection = select(db, projects=projects, level=level, searches=[search])
            return answer.ask(db, Question([metrics], [by], selection=selection, **options))

    return ask
