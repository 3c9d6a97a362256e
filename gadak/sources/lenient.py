"""Reading payloads so that a bad value costs that value, and a bad record that record."""

from collections.abc import Iterable
from typing import Annotated, Any, Generic, NamedTuple, Self, TypeVar

import pydantic
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from gadak.base import times
from gadak.sources.http.client import describe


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
