import shlex
from pathlib import Path

from tests.support import generated
from tests.support.mirror import Mirror, gadak


def test_the_committed_demo_is_up_to_date_and_the_printed_commands_work(demo, tmp_path):
    made = Mirror(tmp_path / "a demo.db")
    result = generated.make_demo(made.path)
    assert made.dump() == demo.dump(), "run `make examples`"
    schema = "select sql from sqlite_schema where name not like 'sqlite_stat%' order by name"
    assert made.rows(schema) == demo.rows(schema), "run `make examples`"
    assert [file.name for file in tmp_path.glob("a demo*")] == ["a demo.db"]

    printed = [line for line in result.err.splitlines() if line.startswith("  ")]
    assert len(printed) >= 3
    for line in printed:
        words = shlex.split(line)
        answer = gadak(*words[words.index("gadak") + 1 :])
        assert answer.code == 0, answer.err
        assert "warning" not in answer.err
        assert len(answer.lines) > 1 or Path(answer.out.strip()).is_file(), line


def test_the_committed_demo_is_small():
    assert generated.DEMO_DB.stat().st_size < 5_000_000


def test_a_real_mirror_is_not_replaced(demo):
    demo.rows("update sync_state set site = 'https://jira.example'")
    before = demo.path.read_bytes()
    assert "real mirror" in demo.run("demo").err
    assert demo.path.read_bytes() == before


def test_a_folder_is_not_a_file_to_write(tmp_path):
    assert "is a folder" in gadak("demo", "--db", tmp_path).err
