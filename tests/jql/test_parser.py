import pytest

from gadak.base.wording import jql_string
from gadak.jql.errors import JqlSyntaxError
from gadak.jql.parser import MAX_LENGTH, MAX_NESTING, parse
from gadak.jql.tree import Empty, FunctionCall, Group, JqlValue, Not, named_filters


def outline(node):
    """A condition as text, with every group in parentheses and a # before each number."""
    if isinstance(node, Group):
        return "(" + f" {node.joiner} ".join(map(outline, node.parts)) + ")"
    if isinstance(node, Not):
        return f"NOT {outline(node.part)}"
    if isinstance(node, JqlValue):
        return f"#{node.text}" if node.is_number else f"<{node.text}>"
    if isinstance(node, FunctionCall):
        return f"{node.name}({','.join(map(outline, node.arguments))})"
    if isinstance(node, Empty):
        return "EMPTY"
    words = [node.field.name, *node.field.selector, node.operator, *map(outline, node.operands)]
    for predicate in node.predicates:
        words += [predicate.keyword, *map(outline, predicate.operands)]
    return " ".join(words)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a=x or b=y and not c=z", "(a = <x> OR (b = <y> AND NOT c = <z>))"),
        ("!(a=x|b=y)&&NOT ! c=z", "(NOT (a = <x> OR b = <y>) AND c = <z>)"),
        ("a in (7, '7', -7, 1.5, -7d, x:y, 결제)", "a in #7 <7> #-7 <1.5> <-7d> <x:y> <결제>"),
        ("a Not\n In ((x, null), 'EMPTY', f(1, b))", "a not in <x> EMPTY <EMPTY> f(#1,<b>)"),
        (r"""a\ b = "\"\\\u00e9\ud83d\ude00'" """, "a b = <\"\\é😀'>"),
        ("CF [ 12 ] IS NOT empty", "cf[12] is not EMPTY"),
        ("issue.property[k].a.b >= 1", "issue.property k .a.b >= #1"),
        ("a = 'currentUser'()", "a = currentUser()"),
        ("a was not in (x) by u during (d, e)", "a was not in <x> by <u> during <d> <e>"),
        ("a changed from empty to (x, y) after -1w", "a changed from EMPTY to <x> <y> after <-1w>"),
        ("a = “Bug”", "a = <“Bug”>"),
    ],
)
def test_the_shape_of_a_condition(text, expected):
    assert outline(parse(text).condition) == expected


def test_a_query_may_be_only_a_sort_or_nothing():
    query = parse("a = 'order by' ORDER BY b desc, 'c d'")
    assert [(key.field.name, key.direction) for key in query.sort] == [("b", "DESC"), ("c d", None)]
    assert query.text[: query.order_start] == "a = 'order by' "
    assert parse("order by a").condition is parse(" \n").condition is None


@pytest.mark.parametrize(
    ("before", "after", "advice"),
    [
        ("status = ", "To Do", 'write "To Do"'),
        ("status = ", "In Progress and a = b", 'write "In Progress"'),
        ("status = Code ", "Review", 'needs quotes, as in "Code Review"'),
        ("Story ", "Points > 3", 'needs quotes: "Story Points"'),
        ("project = ", "SET", 'write "SET"'),
        ("created > 2024", "/01/31", 'Write "2024/01/31"'),
        ("assignee = ana", "@example.com", 'Write "ana@example.com"'),
        ("a = b", ";", "no semicolon"),
        ("a =", "= b", "Write ="),
        ("a <", "> b", "Write !="),
        ("a ", "like b", "Write ~"),
        ("a in ", "b", "Write (b)"),
        ("a = ", "(b, c)", "write IN"),
        ("a is ", "b", "write ="),
        ("a > ", "empty", "IS EMPTY"),
        ("a not ", "changed", 'Write NOT "a" CHANGED'),
        ("a was b ", "from c", "only with CHANGED"),
        ("a = b ", "after c", "only with WAS and CHANGED"),
        ("a = ", "'b", "never closed"),
        ("a ~ 'x", r"\-y'", r"Write \\-"),
        ("a ~ 'x", "\ty'", r"\u0009"),
        ("(a = b", "", "closing parenthesis, but the query ends"),
        ("a = b", ")", "closes none"),
        ("a in (b,", ")", "Expected a value"),
        ("order by a ", "and b = c", "after all conditions"),
        ("a = “Teams ", "of Space”", "curly quotes"),
        ("", "select * from issues", "`gadak sql`"),
        ("cf[", "x] = 1", "cf[10200]"),
    ],
)
def test_an_error_points_at_the_place_and_suggests_the_fix(before, after, advice):
    with pytest.raises(JqlSyntaxError) as caught:
        parse(before + after)
    message, _, caret = str(caught.value).splitlines()
    assert message.startswith(f"JQL, column {len(before) + 1}: ") and advice in message
    assert caret == " " * (2 + len(before)) + "^"


def test_an_error_in_a_long_query_shows_only_its_surroundings():
    with pytest.raises(JqlSyntaxError) as caught:
        parse("a = b\nAND c in (" + "x, " * 500 + "결제 y" + ", x" * 500 + ")")
    message, shown, caret = str(caught.value).splitlines()
    assert message.startswith("JQL, line 2, column 1514: ") and len(shown) < 100
    assert len(caret) - 1 == shown.index("y") + 2  # each Korean letter takes two columns


def test_the_limits():
    keys = ", ".join(f'"LONGPROJECT-{number}"' for number in range(100_000, 105_000))
    assert len(parse(f"key in ({keys})").condition.operands) == 5000
    assert parse("(" * MAX_NESTING + "a = b" + ")" * MAX_NESTING).condition.operator == "="
    assert parse("not " * 10_000 + "a = b").condition.operator == "="
    for text in ("(" * 10_000, "a in " + "(" * 10_000, "a = " + "b" * MAX_LENGTH):
        with pytest.raises(JqlSyntaxError, match="limit"):
            parse(text)


def test_quoted_text_is_read_back_as_it_was():
    text = "a \"b\" \\ 'c'\t\n"
    assert parse(f"f = {jql_string(text)}").condition.operands[0].text == text


def test_the_filters_that_a_query_names():
    query = parse("filter = 12 AND (a = 3 OR NOT savedFilter in ('My work', 7))")
    assert named_filters(query) == ["12", "My work", "7"]
