import pytest

from gadak.text.confluence import flatten_storage


def macro(name, parameter, value, body=""):
    given = f'<ac:parameter ac:name="{parameter}">{value}</ac:parameter>'
    return f'<ac:structured-macro ac:name="{name}">{given}{body}</ac:structured-macro>'


CODE = "<ac:plain-text-body><![CDATA[if a > b:\n  x[y[0]] &amp; <p>]]></ac:plain-text-body>"
PAGE = '<ri:page ri:content-title="A &amp; B"/>'


@pytest.mark.parametrize(
    ("markup", "plain", "urls"),
    [
        ("<h1>Caf&eacute;</h1><p>re<b>try</b>&nbsp;now</p>", "Café\nretry now", []),
        ("<tr><td>a</td><td>b</td></tr>", "a b", []),
        (macro("code", "language", "py", CODE), "if a > b:\n  x[y[0]] &amp; <p>", []),
        (f"In {macro('jira', 'key', 'NMB-1')} only", "In NMB-1 only", ["/browse/NMB-1"]),
        (macro("other", "key", "NMB-1"), "", []),
        (f"See <ac:link>{PAGE}</ac:link>.", "See A & B.", ["/display/S/A+%26+B"]),
        (f"<ac:link>{PAGE}<ac:link-body>it</ac:link-body></ac:link>", "it", ["/display/S/A+%26+B"]),
        ("<ac:task-id>7</ac:task-id><ac:task-body>Do</ac:task-body>", "Do", []),
        ("a <![odd b", "a <![odd b", []),
    ],
)
def test_text_and_links(markup, plain, urls):
    assert flatten_storage(markup, "S") == (plain, urls)
