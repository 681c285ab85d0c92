"""How a key is declared and filled."""

import json
from typing import Any, TypeVar

import msgspec

from ncuinsight.model.threshold import Threshold

SCHEMA_VERSION = 1
ADDED = "Absent from what earlier releases wrote."
_ASCII = bytes(range(127))

Json = dict[str, Any]
Shape = TypeVar("Shape", bound=msgspec.Struct)


def about(description: str) -> msgspec.Meta:
    """Describe a key that every document of this schema version has."""
    return msgspec.Meta(description=description)


def added(description: str | None = None) -> msgspec.Meta:
    """Describe a key that came later. The schema does not require it, so that stored documents stay valid."""
    return msgspec.Meta(description=description, extra_json_schema={"$comment": ADDED})


def project(result: object, shape: type[Shape], /, **given: object) -> Shape:
    """Fill a struct, and those inside it, from the result's attributes of the same names, but for the keys given."""
    values = {key: given[key] if key in given else getattr(result, key) for key in shape.__struct_fields__}
    if Threshold in map(type, values.values()):
        values = {key: float(value) if isinstance(value, Threshold) else value for key, value in values.items()}
    return msgspec.convert(values, shape, from_attributes=True, strict=False)


def to_plain(document: msgspec.Struct) -> Json:
    """Give lists, dicts, strings and finite numbers. NaN and the infinities become None, as strict JSON has neither."""
    plain: Json = json.loads(to_line(document))
    return plain


def to_line(document: msgspec.Struct) -> str:
    return _encode(document, indent=None)


def to_indented(plain: Json) -> str:
    return _encode(plain, indent=2) + "\n"


def _encode(document: msgspec.Struct | Json, indent: int | None) -> str:
    """Give strict JSON in ASCII."""
    try:
        encoded = msgspec.json.encode(document)
    except UnicodeEncodeError:  # only Python's slow encoder takes the name of a file that is not in UTF-8
        finite = json.loads(json.dumps(msgspec.to_builtins(document)), parse_constant=lambda _: None)
        return json.dumps(finite, indent=indent)
    text = (msgspec.json.format(encoded, indent=indent) if indent else encoded).decode()
    for letter in set(encoded.translate(None, _ASCII).decode()):
        text = text.replace(letter, json.dumps(letter)[1:-1])
    return text
