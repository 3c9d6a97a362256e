import pytest

from gadak.text.confluence import flatten_storage


def macro(name, parameter, value, body=""):
    given = f'<ac:parameter ac:name="{parameter}">{value}</ac:parameter>'
    return f'<ac:structured-macro ac:name="{name}">{given}{body}</ac:structured-macro>'


def adf_node(attribute, value, content, fallback):
    given = f'<ac:adf-attribute key="{attribute}">{value}</ac:adf-attribute>'
    return (
        f"<ac:adf-extension><ac:adf-node>{given}{content}</ac:adf-node>"
        f"<ac:adf-fallback>{fallback}</ac:adf-fallback></ac:adf-extension>"
    )


BODY = "<ac:rich-text-body><p>inside</p></ac:rich-text-body>"
FILE = '<ri:attachment ri:filename="plan.pdf"/>'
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
        (f"Is{macro('status', 'title', 'Embargoed')}now", "Is Embargoed now", []),
        (macro("status", "colour", "Red"), "", []),
        (macro("expand", "title", "Logs", BODY), "Logs\ninside", []),
        (macro("expand", "", "Logs", BODY), "Logs\ninside", []),
        (macro("anchor", "", "top"), "", []),
        (macro("view-file", "name", FILE), "plan.pdf", []),
        (macro("include", "", f"<ac:link>{PAGE}</ac:link>"), "A & B", ["/display/S/A+%26+B"]),
        (macro("children", "page", f"<ac:link>{PAGE}</ac:link>"), "", ["/display/S/A+%26+B"]),
        (f'<ac:image ac:alt="Rollout">{FILE}</ac:image>', "Rollout plan.pdf", []),
        ('a<img alt="chart"/>b', "a chart b", []),
        ('<ac:link><ri:space ri:space-key="OPS"/></ac:link>', "OPS", []),
        (adf_node("state", "DECIDED", "<ac:adf-content>Go</ac:adf-content>", "Go"), "Go", []),
        (adf_node("title", "Risks", "", "Risks"), "Risks", []),
        (adf_node("state", "DECIDED", "", "Go"), "Go", []),
        ("a <![odd b", "a <![odd b", []),
    ],
)
def test_text_and_links(markup, plain, urls):
    assert flatten_storage(markup, "S") == (plain, urls)
