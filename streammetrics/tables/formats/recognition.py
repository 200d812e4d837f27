"""Which reader a file needs. Its content tells, since pipes and Hive's files have no suffix."""

import re

from streammetrics.errors import InputError
from streammetrics.tables.formats.arrow import ArrowFile, ArrowStream
from streammetrics.tables.formats.content import CODECS, PARQUET_START, opened
from streammetrics.tables.formats.delimited import Delimited
from streammetrics.tables.formats.json_array import JsonArray
from streammetrics.tables.formats.json_lines import JsonLines
from streammetrics.tables.formats.parquet import Parquet
from streammetrics.tables.formats.sources import Source
from streammetrics.tables.listing import DataFile

_SIGNATURES: dict[bytes, type[Source]] = {
    PARQUET_START: Parquet,
    b"ARROW1\0\0": ArrowFile,
    b"\xff\xff\xff\xff": ArrowStream,
}
# Zip, old Excel, xz, Avro, ORC and framed Snappy.
_UNREADABLE_STARTS = b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\xfd7zXZ", b"Obj\1", b"ORC\n", b"\xff\6\0\0"
_UNREADABLE = {".avro", ".deflate", ".ods", ".orc", ".snappy", ".xls", ".xlsx", ".xz", ".zip"}

# A damaged file goes to the reader that can say so.
_SUFFIXES: dict[str, type[Source]] = {
    **dict.fromkeys([".csv", ".tsv"], Delimited),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JsonLines),
    **dict.fromkeys([".parquet", ".parq", ".pq"], Parquet),
    **dict.fromkeys([".arrow", ".feather"], ArrowFile),
}


def reader_of(file: DataFile, encoding: str) -> type[Source]:
    with opened(file) as (_, stream):
        start = stream.read(4096)
    for signature, reader in _SIGNATURES.items():
        if start.startswith(signature):
            return reader
    path = file.location
    suffix = (path.with_suffix("") if path.suffix.lower() in CODECS else path).suffix.lower()
    if suffix in _UNREADABLE or start.startswith(_UNREADABLE_STARTS):
        raise InputError(f"{file} is in a format that cannot be read. Save it as CSV or Parquet.")
    named, text = _SUFFIXES.get(suffix), start.decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    if named in (None, JsonLines) and re.match(r"\[\s*[{\]]", text):
        return JsonArray
    return named or (JsonLines if re.match(r'\{\s*["}]', text) else Delimited)
