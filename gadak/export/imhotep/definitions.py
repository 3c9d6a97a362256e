"""The builder's JSON file of custom-field definitions."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BeforeValidator, Field, StringConstraints

from gadak.base.errors import GadakError
from gadak.config.file import Names, Section, first_fault, read_text

# What Imhotep's converter takes: a type, a name, and how to split it into words.
HEADER = re.compile(r"(int |string |)([A-Za-z_][A-Za-z_0-9]*)(\*\||\*\*|\*|\+|)")


def _word(value: Any) -> Any:
    return value.strip().lower() or "none" if isinstance(value, str) else value


_Word = BeforeValidator(_word)


class SplitConfig(Section):
    removeemptystrings: bool = False


class Definition(Section):
    name: str = Field(min_length=1)
    customfieldid: Names = Field(min_length=1)
    imhotepfieldname: str
    alternatenames: Names = Field(default_factory=list)
    separator: Annotated[str, StringConstraints(strip_whitespace=False)] = ""
    split: Annotated[Literal["none", "non_number"], _Word] = "none"
    splitconfig: SplitConfig = SplitConfig()
    transformation: Annotated[Literal["none", "multiply_by_thousand", "first_number"], _Word] = (
        "none"
    )
    multivaluefieldconfiguration: Annotated[
        Literal["none", "separate", "expanded", "username", "datetime"], _Word
    ] = "none"

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if not HEADER.fullmatch(self.imhotepfieldname):
            raise ValueError(
                f'Imhotep would reject the header "{self.imhotepfieldname}"; use ASCII letters,'
                " digits and _"
            )
        if self.split != "none" and not self.separator:
            raise ValueError("`split` needs a `separator`")
        return self

    @property
    def field_ids(self) -> list[str]:
        return [
            re.sub(r"(?i)^(customfield_)?(?=\d+$)", "customfield_", i) for i in self.customfieldid
        ]


def load_definitions(file: Path) -> list[Definition]:
    try:
        entries = json.loads(read_text(file), object_hook=_without_nulls)
    except json.JSONDecodeError as error:
        raise GadakError(f"{file} is not valid JSON: {error}.") from error
    if not isinstance(entries, list):
        raise GadakError(f"{file} must hold a JSON array of definitions.")
    definitions = []
    for number, entry in enumerate(entries, 1):
        try:
            definitions.append(Definition.model_validate(entry))
        except pydantic.ValidationError as error:
            raise GadakError(f"{file}, definition {number}: {first_fault(error)}") from error
    return definitions


def _without_nulls(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value is not None}
