"""Reading payloads leniently: an unreadable value or record is skipped, and the rest is kept.

`LenientModel` reads a reply into an object. `read_leniently` does the same for Jira's issues, which
stay plain dictionaries because they are also stored as they came.
"""

import re
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Annotated, Any, Generic, NamedTuple, Self, TypeVar

import orjson
import pydantic
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from gadak.base import times

# Matches each JSON escape. The group is half of a surrogate pair without its other half.
_ESCAPE = re.compile(rb"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.")


def loads(body: bytes) -> Any:
    """Parse JSON, also where Jira has cut a long text in the middle of an emoji."""
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return orjson.loads(_ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], body))


def describe(error: Exception) -> str:
    """Say in one line why a payload could not be read."""
    if not isinstance(error, pydantic.ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the reply'}: {first['msg']}"


def _stamp(text: str) -> str:
    try:
        return times.stamp(times.parse(text))
    except OverflowError as error:
        raise ValueError("the time is out of range") from error


Stamp = Annotated[str, AfterValidator(_stamp)]
Count = Annotated[int, Field(ge=0, lt=2**63)]  # the range of SQLite's integers


class LenientModel(BaseModel):
    """A payload in which an optional value that cannot be read falls back to its default."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    _dropped: tuple[str, ...] = pydantic.PrivateAttr(())

    @classmethod
    def read(cls, payload: object) -> Self:
        """Raise ValueError only if a required value is missing or unreadable."""
        dropped: list[str] = []
        model = cls.model_validate(payload, context=dropped)
        model._dropped = tuple(dropped)
        return model

    @property
    def dropped(self) -> tuple[str, ...]:
        """The names of the values that could not be read."""
        return self._dropped

    @pydantic.field_validator("*", mode="wrap")
    @classmethod
    def _default_if_unreadable(
        cls,
        value: Any,
        validate: pydantic.ValidatorFunctionWrapHandler,
        info: pydantic.ValidationInfo,
    ) -> Any:
        try:
            return validate(value)
        except pydantic.ValidationError:
            field = cls.model_fields[str(info.field_name)]
            if field.is_required():
                raise
            if value is not None and info.context is not None:
                info.context.append(info.field_name)
            return field.default


M = TypeVar("M", bound=LenientModel)
T = TypeVar("T")


class Records(NamedTuple, Generic[M]):
    readable: list[M]
    faults: list[str]  # why each of the others could not be read


def read_each(model: type[M], payloads: Iterable[object]) -> Records[M]:
    records: Records[M] = Records([], [])
    for payload in payloads:
        try:
            records.readable.append(model.read(payload))
        except ValueError as error:
            records.faults.append(describe(error).replace("the reply", "an entry"))
    return records


def read_leniently(shape: TypeAdapter[T], given: Any, report: Callable[[str], None]) -> T:
    """Check `given`, leaving out each part that does not fit and passing its name to `report`.

    Raises ValueError if a part that the shape requires is among them.
    """
    try:
        checked: T = shape.validator.validate_python(given)
    except ValidationError as error:
        # An object that lacks a required key is itself the part that does not fit.
        paths = {e["loc"][:-1] if e["type"] == "missing" else e["loc"] for e in error.errors()}
        if () in paths:
            raise
        rest = deepcopy(given)
        for *way, last in sorted(paths, reverse=True):
            container = rest
            for step in way:
                container = container[step]
            del container[last]
        checked = read_leniently(shape, rest, report)
        for path in paths:
            report(str(path[0]))
    return checked
