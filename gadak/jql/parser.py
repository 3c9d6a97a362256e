"""The tokenizer and the recursive-descent parser of JQL. They accept what Atlassian's parser does.

query     = [any_of] ["ORDER" "BY" field [direction] {"," field [direction]}]
any_of    = all_of {"OR" all_of}
all_of    = negation {"AND" negation}
negation  = {"NOT"} ("(" any_of ")" | clause)
clause    = field operator [operands] {predicate operands}
operands  = "(" operands {"," operands} ")" | "EMPTY" | value ["(" [value {"," value}] ")"]
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gadak.base.wording import jql_string
from gadak.jql.errors import JqlSyntaxError, advice_on_typography
from gadak.jql.tree import (
    Clause,
    Condition,
    Empty,
    FieldName,
    FunctionCall,
    Group,
    JqlValue,
    Not,
    Operand,
    Predicate,
    Query,
    SortKey,
)

_SPACES = " \t\r\n\f"
_QUOTES = "\"'"
_SYMBOLS = "=!<>()~,[]|&"
_DOUBLE_SYMBOLS = ("!=", "!~", "<=", ">=", "&&", "||")
_WORD_ENDS = _SPACES + _QUOTES + _SYMBOLS
_ONLY_IN_QUOTES = "{}*/%+^$#@?;"
_ESCAPES = {'"': '"', "'": "'", "\\": "\\", " ": " ", "t": "\t", "n": "\n", "r": "\r"}


class JqlToken(NamedTuple):
    kind: str  # `word`, `string`, `symbol` or `end`
    text: str  # without its quotes, and with escapes undone
    start: int
    end: int

    @property
    def keyword(self) -> str:
        """The token in lower case, to compare with keywords and symbols. A string is neither."""
        is_plain = self.end - self.start == len(self.text) and self.text.isascii()
        return self.text.lower() if is_plain else ""


def tokenize(query: str) -> Iterator[JqlToken]:
    """Yield the tokens, and last of all one of the kind `end`."""
    position = 0
    while position < len(query):
        character = query[position]
        if character in _SPACES:
            position += 1
            continue
        if character in _QUOTES:
            token = _read_string(query, position)
        elif character in _SYMBOLS:
            pair = query[position : position + 2]
            symbol = pair if pair in _DOUBLE_SYMBOLS else character
            token = JqlToken("symbol", symbol, position, position + len(symbol))
        else:
            text, end = _read_until(query, position, _WORD_ENDS)
            _check_word(query[position:end], position)
            token = JqlToken("word", text, position, end)
        yield token
        position = token.end
    end = len(query.rstrip(_SPACES))
    yield JqlToken("end", "", end, end)


def _read_string(query: str, start: int) -> JqlToken:
    text, end = _read_until(query, start + 1, query[start])
    if end == len(query):
        raise JqlSyntaxError(
            f"This quote is never closed. Add the closing {query[start]}, or write"
            f" \\{query[start]} if it is part of a value.",
            start,
        )
    return JqlToken("string", text, start, end + 1)


def _check_word(word: str, start: int) -> None:
    for offset, character in enumerate(word):
        if character == ";":
            raise JqlSyntaxError("JQL has no semicolon. Take it out, or quote it.", start + offset)
        if character in _ONLY_IN_QUOTES:
            raise JqlSyntaxError(
                f'The character {character} may stand only within quotes. Write "{word[:80]}".',
                start + offset,
            )


def _read_until(query: str, start: int, ends: str) -> tuple[str, int]:
    """Return the text up to the first unescaped one of `ends`, and the offset of that."""
    characters = []
    position = start
    while position < len(query) and (character := query[position]) not in ends:
        if character == "\\":
            character, position = _read_escape(query, position)
        elif (character < " " and character not in "\r\n") or "\x7f" <= character <= "\x9f":
            raise JqlSyntaxError(
                f"A control character cannot stand here. Write \\u{ord(character):04x} for it.",
                position,
            )
        else:
            position += 1
        characters.append(character)
    text = "".join(characters)
    if not text.isascii():
        # Two escapes may be the halves of one character. A half alone would stop SQLite.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text, position


def _read_escape(query: str, start: int) -> tuple[str, int]:
    """Return the character that a backslash introduces, and the offset after the escape."""
    letter, digits = query[start + 1 : start + 2], query[start + 2 : start + 6]
    if letter in _ESCAPES:
        return _ESCAPES[letter], start + 2
    if letter == "u" and len(digits) == 4 and not digits.strip("0123456789abcdefABCDEF"):
        return chr(int(digits, 16)), start + 6
    raise JqlSyntaxError(
        f"\\{letter} is not an escape in JQL. Write \\\\{letter} for a backslash.", start
    )


MAX_LENGTH = 200_000  # characters
MAX_NESTING = 100  # parentheses within parentheses

_RESERVED_WORDS = """
    abort access add after alias alter and any as asc audit avg before begin between boolean break
    by byte catch cf changed char character check checkpoint collate collation column commit connect
    continue count create current date decimal declare decrement default defaults define delete
    delimiter desc difference distinct divide do double drop during else empty encoding end equals
    escape exclusive exec execute exists explain false fetch field file first float for from
    function go goto grant greater group having identified if immediate in increment index initial
    inner inout input insert int integer intersect intersection into is isempty isnull join last
    left less like limit lock long max min minus mode modify modulo more multiply next noaudit not
    notin nowait null number object of on option or order outer output power previous prior
    privileges public raise raw remainder rename resource return returns revoke right row rowid
    rownum rows select session set share size sqrt start strict string subtract sum synonym table
    then to trans transaction trigger true uid union unique update user validate values view was
    when whenever where while with
"""
_RESERVED = frozenset(_RESERVED_WORDS.split())
_AND = ("and", "&&", "&")
_OR = ("or", "||", "|")
_EMPTY = ("empty", "null")
_COMPARISONS = ("<", "<=", ">", ">=")
_WAS_PREDICATES = ("after", "before", "by", "during", "on")
_CHANGED_PREDICATES = (*_WAS_PREDICATES, "from", "to")
# What people who know SQL write where JQL has an operator.
_SQL_HABITS = {
    "like": "Write ~ to search text.",
    "contains": "Write ~ to search text, or = for one of a field's values.",
    "between": "Write two clauses, with >= and <=.",
}


@lru_cache(maxsize=32)  # A query about several instants is compiled for each of them.
def parse(text: str, origin: str = "JQL") -> Query:
    """Parse a query. Raises JqlSyntaxError, which shows the place and suggests a fix."""
    if len(text) > MAX_LENGTH:
        raise JqlSyntaxError(
            f"The JQL has {len(text):,} characters, and the limit is {MAX_LENGTH:,}."
            " Split it into several queries."
        )
    try:
        return _Parser(text).query()
    except JqlSyntaxError as error:
        error.locate(text, origin)
        raise


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = tokenize(text)
        self._next = next(self._tokens)
        self._previous = self._next
        self._depth = 0

    def query(self) -> Query:
        if self._next.keyword in ("select", "with"):
            problem = "This is SQL, not JQL. Run it with `gadak sql`."
            raise JqlSyntaxError(problem, self._next.start)
        has_condition = self._next.kind != "end" and self._next.keyword != "order"
        condition = self._any_of() if has_condition else None
        order_start = len(self._text)
        sort = []
        if order := self._accept("order"):
            order_start = order.start
            self._expect("by", "BY after ORDER")
            sort.append(self._sort_key())
            while self._accept(","):
                sort.append(self._sort_key())
        if self._next.keyword == ")":
            raise JqlSyntaxError("This parenthesis closes none. Take it out.", self._next.start)
        if self._next.kind != "end" and sort:
            raise self._unexpected("a comma or the end", "ORDER BY comes after all conditions.")
        if self._next.kind != "end":
            raise self._unexpected("AND, OR or ORDER BY", self._advice_after_value())
        return Query(self._text, condition, tuple(sort), order_start)

    def _sort_key(self) -> SortKey:
        field = self._field()
        direction = self._accept("asc", "desc")
        return SortKey(field, direction.text.upper() if direction else None)

    def _any_of(self) -> Condition:
        parts = [self._all_of()]
        while self._accept(*_OR):
            parts.append(self._all_of())
        return Group("OR", tuple(parts)) if len(parts) > 1 else parts[0]

    def _all_of(self) -> Condition:
        parts = [self._negation()]
        while self._accept(*_AND):
            parts.append(self._negation())
        return Group("AND", tuple(parts)) if len(parts) > 1 else parts[0]

    def _negation(self) -> Condition:
        is_negated = False
        while self._accept("not", "!"):
            is_negated = not is_negated
        if self._open():
            condition = self._any_of()
            self._close("AND, OR or a closing parenthesis")
        else:
            condition = self._clause()
        return Not(condition) if is_negated else condition

    def _clause(self) -> Clause:
        field = self._field()
        operator = self._operator(field)
        operands = () if operator == "changed" else self._operands_after(operator)
        predicates = []
        if operator == "changed" or operator.startswith("was"):
            allowed = _CHANGED_PREDICATES if operator == "changed" else _WAS_PREDICATES
            while word := self._accept(*allowed):
                predicates.append(Predicate(word.keyword, self._operands(), word.start))
        return Clause(field, operator, operands, tuple(predicates))

    def _field(self) -> FieldName:
        if custom := self._accept("cf"):
            self._expect("[", "[ after cf, as in cf[10200]")
            number = self._value("the field's number")
            if not number.is_number or number.text.startswith("-"):
                raise JqlSyntaxError("Write the field's number, as in cf[10200].", number.position)
            self._expect("]", "a closing ]")
            return FieldName(f"cf[{number.text}]", custom.start)
        name = self._value("a field")
        selector = []
        if self._accept("["):
            selector.append(self._value("a name within the brackets").text)
            self._expect("]", "a closing ]")
            while self._next.kind in ("word", "string") and self._next.keyword not in _RESERVED:
                selector.append(self._take().text)
        return FieldName(name.text, name.position, tuple(selector))

    def _operator(self, field: FieldName) -> str:
        if simple := self._accept("=", "!=", "~", "!~", *_COMPARISONS, "in", "changed"):
            return simple.keyword
        if self._accept("is"):
            return "is not" if self._accept("not") else "is"
        if self._accept("was"):
            return " ".join(["was", *(word for word in ("not", "in") if self._accept(word))])
        if self._accept("not"):
            if self._next.keyword == "changed":
                raise self._unexpected("IN", f"Write NOT {jql_string(field.name)} CHANGED.")
            self._expect("in", "IN after NOT")
            return "not in"
        advice = _SQL_HABITS.get(self._next.keyword, "")
        if not advice and self._next.kind == "word" and self._previous.kind == "word":
            advice = (
                f"A name with spaces needs quotes: {jql_string(f'{field.name} {self._next.text}')}."
            )
        raise self._unexpected("an operator such as =, !=, IN, IS or ~", advice)

    def _operands_after(self, operator: str) -> tuple[Operand, ...]:
        """Read the right side of a clause, and check that it suits the operator."""
        first = self._next
        if operator in ("is", "is not"):
            if not self._accept(*_EMPTY):
                equals = "=" if operator == "is" else "!="
                raise self._unexpected("EMPTY", f"To compare with a value, write {equals}.")
            return (Empty(first.start),)
        if operator + first.keyword in ("==", "<>"):
            right = "=" if operator == "=" else "!="
            raise JqlSyntaxError(f"JQL has no {operator}{first.text}. Write {right}.", first.start)
        operands = self._operands()
        is_list = first.keyword == "("
        if operator.endswith("in") and not (is_list or isinstance(operands[0], FunctionCall)):
            written = self._text[first.start : self._previous.end]
            problem = f"IN needs a list or a function. Write ({written[:80]})."
        elif is_list and not operator.endswith("in"):
            problem = f"{operator.upper()} takes one value. For a list, write IN or NOT IN."
        elif operator in _COMPARISONS and isinstance(operands[0], Empty):
            problem = f"EMPTY cannot be compared with {operator}. Write IS EMPTY or IS NOT EMPTY."
        else:
            return operands
        raise JqlSyntaxError(problem, first.start)

    def _operands(self) -> tuple[Operand, ...]:
        if self._open():
            members = list(self._operands())
            while self._accept(","):
                members += self._operands()
            self._close("a comma or a closing parenthesis")
            return tuple(members)
        if empty := self._accept(*_EMPTY):
            return (Empty(empty.start),)
        value = self._value("a value")
        if value.is_number or not self._open():
            return (value,)
        arguments = [] if self._next.keyword == ")" else [self._value("an argument")]
        while self._accept(","):
            arguments.append(self._value("an argument"))
        self._close("a comma or a closing parenthesis")
        return (FunctionCall(value.text, tuple(arguments), value.position),)

    def _value(self, expected: str) -> JqlValue:
        token = self._next
        if token.kind not in ("word", "string"):
            raise self._unexpected(expected)
        if token.keyword in _RESERVED:
            name = jql_string(self._words_from(token))
            advice = f"It is a reserved word. If it is meant as a name, write {name}."
            raise self._unexpected(expected, advice)
        self._take()
        return JqlValue(token.text, token.start, token.keyword.removeprefix("-").isdecimal())

    def _open(self) -> bool:
        if not self._accept("("):
            return False
        self._depth += 1
        if self._depth > MAX_NESTING:
            problem = f"Parentheses are nested deeper than the limit of {MAX_NESTING}."
            raise JqlSyntaxError(problem, self._previous.start)
        return True

    def _close(self, expected: str) -> None:
        if not self._accept(")"):
            raise self._unexpected(expected, self._advice_after_value())
        self._depth -= 1

    def _take(self) -> JqlToken:
        self._previous, self._next = self._next, next(self._tokens)
        return self._previous

    def _accept(self, *keywords: str) -> JqlToken | None:
        """Take the next token if it is one of these keywords or symbols."""
        return self._take() if self._next.keyword in keywords else None

    def _expect(self, keyword: str, expected: str) -> None:
        if not self._accept(keyword):
            raise self._unexpected(expected)

    def _unexpected(self, expected: str, advice: str = "") -> JqlSyntaxError:
        token = self._next
        written = self._text[token.start : token.end][:80]
        advice = advice_on_typography(self._previous.text + written) or advice
        found = "the query ends" if token.kind == "end" else f"found {written}"
        return JqlSyntaxError(f"Expected {expected}, but {found}. {advice}".rstrip(), token.start)

    def _advice_after_value(self) -> str:
        word = self._next.keyword
        if word in ("from", "to"):
            return "FROM and TO go only with CHANGED."
        if word in _WAS_PREDICATES:
            return f"{word.upper()} goes only with WAS and CHANGED. Quote a value that has spaces."
        if word == "limit":
            return "JQL has no LIMIT."
        if self._previous.kind == self._next.kind == "word":
            words = jql_string(self._words_from(self._previous))
            return f"A value with spaces needs quotes, as in {words}."
        return ""

    def _words_from(self, first: JqlToken) -> str:
        """Return the run of words that the user probably meant as one value."""
        words = [first.text]
        rest = self._text[first.end : first.end + 80].replace(",", " ,").replace(")", " )")
        for word in rest.split():
            if not word.isalnum() or word.lower() in ("and", "or", "order"):
                break
            words.append(word)
        return " ".join(words)[:80]
