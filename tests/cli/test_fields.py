from gadak import cli


def test_a_terminal_gets_the_used_fields_and_a_count_of_the_others(demo, capsys, monkeypatch):
    demo.rows("update issue_rows set custom = json_remove(custom, '$.severity')")
    assert "severity" in demo.run("fields").out
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    cli.run(["fields", "--db", str(demo.path)])
    out, err = capsys.readouterr()
    assert "sprint" in out and "severity" not in out and "--all also lists" in err
    cli.run(["fields", "--all", "--db", str(demo.path)])
    assert "severity" in capsys.readouterr().out
