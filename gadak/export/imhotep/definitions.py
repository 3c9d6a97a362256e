"""The builder's JSON file of custom-field definitions."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BeforeValidator, Field, StringConstraints

from gadak.base.errors import GadakError
from gadak.base.text_files import read_text
from gadak.config.file import Names, Section, first_fault

# A header that Imhotep accepts: a type, a name, and a suffix that splits cells into words.
HEADER = re.compile(r"(int |string |)([A-Za-z_][A-Za-z_0-9]*)(\*\||\*\*|\*|\+|)")
_CUSTOM_ID_PREFIX = re.compile(r"^(customfield_)?(?=\d+$)", re.IGNORECASE)


def _lower_case(value: Any) -> Any:
    """Let an option be written in any case, and take a blank one for `none`."""
    if not isinstance(value, str):
        return value
    return value.strip().lower() or "none"


_AnyCase = BeforeValidator(_lower_case)


class SplitConfig(Section):
    removeemptystrings: bool = False


class Definition(Section):
    """One custom column. The keys are the builder's, and docs/IMHOTEP.md explains them."""

    name: str = Field(min_length=1)
    customfieldid: Names = Field(min_length=1)
    imhotepfieldname: str
    alternatenames: Names = Field(default_factory=list)
    separator: Annotated[str, StringConstraints(strip_whitespace=False)] = ""
    split: Annotated[Literal["none", "non_number"], _AnyCase] = "none"
    splitconfig: SplitConfig = SplitConfig()
    transformation: Annotated[Literal["none", "multiply_by_thousand", "first_number"], _AnyCase] = (
        "none"
    )
    multivaluefieldconfiguration: Annotated[
        Literal["none", "separate", "expanded", "username", "datetime"], _AnyCase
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
        """The ids as Jira writes them, so that `10020` becomes `customfield_10020`."""
        return [_CUSTOM_ID_PREFIX.sub("customfield_", given) for given in self.customfieldid]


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
