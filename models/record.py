"""What all records share."""

import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic_core import core_schema

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(value: object) -> object:
    """Replace NUL and half emoji, which PostgreSQL refuses, in text at any depth."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    return value


def storable_text(max_length: int | None = None) -> GetPydanticSchema:
    """Applies `storable`. Clean text, which is nearly all, passes without a call into Python."""
    clean = core_schema.str_schema(pattern=r"^[^\x00]*$", max_length=max_length)
    cleaned = core_schema.no_info_before_validator_function(
        storable, core_schema.str_schema(max_length=max_length)
    )
    either = core_schema.union_schema(
        [clean, cleaned],
        mode="left_to_right",
        custom_error_type="text",
        custom_error_message="Input should be text"
        + (f" of at most {max_length} characters" if max_length else ""),
    )
    return GetPydanticSchema(lambda *_: either.copy())


Text = Annotated[str, storable_text()]


class Record(BaseModel):
    """An immutable value that refuses unknown fields and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
