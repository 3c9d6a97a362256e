"""Reading the words of a command line, by the options that `commands` declares."""

from __future__ import annotations

from datetime import datetime

from gadak.base.commands import Argument
from gadak.base.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gadak.base.commands import Option

DAY_FORMAT = "%Y-%m-%d"


def read_arguments(name: str, options: list[Option], args: list[str]) -> dict[str, Any]:
    """Return the values that the words give to a command's options, or raise `UsageError`."""
    given, texts = _read_flags(name, options, args)
    for option in options:
        if isinstance(option, Argument) and texts:
            taken = len(texts) if option.repeats else 1
            given[option.name] = texts if option.repeats else _value(option, texts[0])
            texts = texts[taken:]
        if option.required and option.name not in given:
            raise UsageError(f"`{name}` needs {_label(option)}.")
    if texts:
        raise UsageError(f"`{name}` did not expect {texts[0]}. Put quotes around text with spaces.")
    return given


def _read_flags(
    name: str, options: list[Option], args: list[str]
) -> tuple[dict[str, Any], list[str]]:
    """Return the values of the flags, and the other words."""
    by_flag = {flag: option for option in options for flag in option.flags}
    given: dict[str, Any] = {}
    texts: list[str] = []
    rest = iter(args)
    for arg in rest:
        flag, equals, inline = arg.partition("=") if arg.startswith("--") else (arg, "", "")
        option = by_flag.get(flag)
        if arg == "--":
            texts += rest
        elif option is None:
            # No flag has white space, so this is text, such as a query that begins with a comment.
            is_text = (len(flag.split()) > 1 or "\n" in arg) and arg[:2] not in by_flag
            if arg.startswith("-") and arg != "-" and not is_text:
                raise UsageError(f"`{name}` has no option {flag}.")
            texts.append(arg)
        elif option.type is bool:
            if equals:
                raise UsageError(f"{flag} takes no value.")
            given[option.name] = True
        elif (text := inline if equals else next(rest, None)) is None:
            raise UsageError(f"{flag} needs a value.")
        elif option.repeats:
            given.setdefault(option.name, []).append(text)
        else:
            given[option.name] = _value(option, text)
    return given, texts


def _value(option: Option, text: str) -> object:
    if isinstance(option.type, tuple):
        if text.lower() not in option.type:
            raise _not_taken(option, f"one of {', '.join(option.type)}", text)
        return text.lower()
    if option.type is datetime:
        try:
            return datetime.strptime(text, DAY_FORMAT)  # noqa: DTZ007 (a day has no zone)
        except ValueError:
            raise _not_taken(option, "a day, such as 2026-03-01", text) from None
    if option.type not in (int, float):
        return text
    try:
        number = int(text) if option.type is int else float(text)
    except ValueError:
        wanted = "a whole number" if option.type is int else "a number"
        raise _not_taken(option, wanted, text) from None
    if option.min is not None and number < option.min:
        raise _not_taken(option, f"{option.min} or more", text)
    return number


def _not_taken(option: Option, wanted: str, text: str) -> UsageError:
    return UsageError(f"{_label(option)} takes {wanted}, not {text}.")


def _label(option: Option) -> str:
    return option.flags[0] if option.flags else option.metavar or option.name.upper()
