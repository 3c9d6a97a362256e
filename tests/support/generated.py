"""The committed files that are made from the code. `make examples` runs this."""

from pathlib import Path

from gadak.query.schema import as_markdown, documented_tables
from tests.support.mirror import gadak

ROOT = Path(__file__).parents[2]
DEMO_DB = ROOT / "examples" / "demo.db"
DEMO_DAY = "2026-12-01"
DATA_MODEL = ROOT / "specs" / "data-model.md"
MARK = "<!-- Below this line: made from the code by `make examples`. -->\n\n"


def make_demo(path):
    result = gadak("demo", "--today", DEMO_DAY, "--db", path)
    assert result.code == 0, result.err
    return result


def with_ending(page, ending):
    return page.read_text("utf-8").partition(MARK)[0] + MARK + ending


def data_model():
    return with_ending(DATA_MODEL, as_markdown(documented_tables()))


if __name__ == "__main__":
    make_demo(DEMO_DB)
    DATA_MODEL.write_text(data_model(), "utf-8")
