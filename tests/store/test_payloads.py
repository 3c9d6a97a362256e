from gadak.sources.jira.convert import Converter
from gadak.sources.jira.fields import FieldMap
from tests.derive.payloads import payload
from tests.support.written import write


def issue(id):
    ada = {"name": "ada", "displayName": "100% Ada %s 김"}
    return payload(id=id, assignee=ada, summary="%s of 5%d%", reporter=ada, priority={})


def test_raw_comes_back_byte_for_byte_and_shared_objects_are_stored_once(tmp_path):
    mirror = write(tmp_path / "m.db", issue(1), issue(2))
    expected = [Converter(FieldMap([]), "").convert(issue(id)).raw for id in (1, 2)]
    assert mirror.column("select raw from issues order by key") == expected
    assert mirror.value("select count(*) from payload_parts where json like '%Ada%'") == 1
    assert mirror.rows("select * from issue_payloads where template like '%Ada%'") == []
