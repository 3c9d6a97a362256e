import pytest

from gadak.text.markup import MAX_ADF_DEPTH, flatten

URL = "https://x.example/browse/NMB-1"


def node(type, *content, **attrs):
    children = [{"type": "text", "text": c} if isinstance(c, str) else c for c in content]
    return {"type": type, "content": children, "attrs": attrs}


def p(*content):
    return node("paragraph", *content)


def marked(text, mark, **attrs):
    return {"type": "text", "text": text, "marks": [{"type": mark, "attrs": attrs}]}


def macro(type, name, *content, **parameters):
    values = {key: {"value": value} for key, value in parameters.items()}
    return node(type, *content, extensionKey=name, parameters={"macroParams": values})


ADF = {
    "paragraphs": ([p("one"), p("two")], "one\ntwo"),
    "marks split no word": ([p("re", marked("try", "strong"))], "retry"),
    "hard break": ([p("one", node("hardBreak"), "two")], "one\ntwo"),
    "link": ([p("see ", marked("this", "link", href=URL))], "see this"),
    "mention": ([p(node("mention", id="5b1", text="@Ana"), " look")], "@Ana look"),
    "mention without a name": ([p(node("mention", id="5b1"))], "@5b1"),
    "code": ([node("codeBlock", "a *b*\n  c[0]", language="c")], "a *b*\n  c[0]"),
    "list": ([node("bulletList", node("listItem", p("a")), node("listItem", p("b")))], "a\nb"),
    "table": ([node("tableRow", node("tableCell", p("a")), node("tableCell", p("b")))], "a\nb"),
    "inline card": ([p("see", node("inlineCard", url=URL), "now")], f"see {URL} now"),
    "block card": ([node("blockCard", url=URL)], URL),
    "emoji": ([p(node("emoji", shortName=":tada:"))], ":tada:"),
    "date": ([p(node("date", timestamp="1767225600000"))], "2026-01-01"),
    "status": ([p(node("status", text="BLOCKED", color="red"))], "BLOCKED"),
    "status between words": ([p("is", node("status", text="LATE"), "now, ")], "is LATE now,"),
    "two statuses": ([p(node("status", text="A"), node("status", text="B"), ".")], "A B."),
    "macro in a line": (
        [p("Is ", macro("inlineExtension", "status", title="Embargoed", colour="Red"), ".")],
        "Is Embargoed.",
    ),
    "macro with a body": ([macro("bodiedExtension", "panel", p("in"), title="Risk")], "Risk\nin"),
    "jira macro": ([macro("extension", "jira", key="NMB-1", server="Main")], "NMB-1"),
    "expand": ([node("expand", p("inside"), title="Logs")], "Logs\ninside"),
    "unknown node": ([p("one", node("novelty", "two"), "three")], "one\ntwo\nthree"),
    "empty": ([], ""),
}


@pytest.mark.parametrize("case", ADF)
def test_adf(case):
    content, plain = ADF[case]
    assert flatten(node("doc", *content)).plain == plain


@pytest.mark.parametrize(
    ("markup", "plain"),
    [
        (None, ""),
        ("h2. Steps\r\n# one\r\n** two\r\nbq. said", "Steps\none\ntwo\nsaid"),
        ("*bold*, _italic_ and *_both_*", "bold, italic and both"),
        ("un{*}believ{*}able {_}news{_}", "unbelievable news"),
        ("{color:#ff0000}red{color}der", "redder"),
        (f"see [the *bug*|{URL}]", "see the bug"),
        (f"[{URL}]", URL),
        ("[~ana] and [~accountid:5b1]", "@ana and @5b1"),
        ("[^log.txt] !shot.png|thumbnail!", "log.txt shot.png"),
        ("call {{retry(*args*)}}", "call retry(*args*)"),
        ("call {{{}retry(){}}}.", "call retry()."),
        (r"{{a\[0\] \-\-force}}", "a[0] --force"),
        ("run{code:java}\n# a *b* [c|/d]\n{code}then", "run\n# a *b* [c|/d]\nthen"),
        ("{code:java|title=Retry.java|borderStyle=solid}x{code}", "Retry.java\nx"),
        ("{noformat:title=Server log}x{noformat}", "Server log\nx"),
        ('!a.png|width=30,alt="Before, after", height=9!', "a.png Before, after"),
        ("{noformat}{code} _x_{noformat}", "{code} _x_"),
        ("{code}never *closed*", "never *closed*"),
        (r"type {{{quote}}} or \{panel}", "type {quote} or {panel}"),
        ("said{quote}no{quote}Yes", "said\nno\nYes"),
        ("said\n{quote}\nno\n{quote}\nYes", "said\nno\nYes"),
        ("see{panel:title=Note|bgColor=#fff}inside{panel}after", "see\nNote\ninside\nafter"),
        (f"||a||b||\n|[c|{URL}]|d|", "a b\nc d"),
        (r"\*not bold\* \[x\]", "*not bold* [x]"),
    ],
)
def test_wiki_markup(markup, plain):
    assert flatten(markup).plain == plain


@pytest.mark.parametrize(
    "text",
    [
        "max_retry_count and __init__",
        "2 * 3 * 4, a*b*c",
        "[ERROR] a[0] [x|y]",
        "https://x.example/_a_/b?c=_d_",
        "Stop! Now! a | b",
        "f({}) and {name}",
        "간편결제가 안 돼요",
    ],
)
def test_what_only_looks_like_markup_is_kept(text):
    assert flatten(text).plain == text


@pytest.mark.parametrize("rich", [f"[it|{URL}]", node("doc", p(marked("it", "link", href=URL)))])
def test_a_hidden_link_target_is_kept_apart(rich):
    assert flatten(rich) == ("it", [URL])


def test_endless_nesting_is_refused():
    document = p("deep")
    for _ in range(MAX_ADF_DEPTH + 1):
        document = node("blockquote", document)
    with pytest.raises(ValueError, match="nested deeper"):
        flatten(document)
