"""The text of an SPSS, Stata or SAS file, in an encoding that the file does not state.

ReadStat has names of its own for encodings. So it reads each byte as one character, and Python
decodes those.
"""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import chardet
import pyarrow as pa
import pyarrow.compute as pc

from tierfit.errors import InputError
from tierfit.tables.formats.contents import Contents, Declarations

AS_BYTES = "ISO-8859-1"


def wrong_encoding(encoding: str | None = None) -> InputError:
    """Return the refusal of text that is not in the chosen encoding, or else in the usual one."""
    return InputError(
        f"The file's text is not in {encoding or 'the encoding that its format suggests'}. Set "
        "the option encoding to the one it was written in, such as utf-8 or windows-1252."
    )


def decoded(contents: Contents, encoding: str | None) -> Contents:
    """Return contents that were read `AS_BYTES` in an encoding, or in UTF-8 or Windows-1252."""
    if encoding is None:
        sample = "\n".join(text for text in _texts(contents) if not text.isascii()).encode(AS_BYTES)
        encoding = chardet.detect(sample, include_encodings=("utf-8", "cp1252"))["encoding"]
    if encoding is None:
        raise wrong_encoding()
    decoder = codecs.getincrementaldecoder(encoding)

    def decode(value: Any) -> Any:
        # A field of fixed width may end within a character, which this leaves out.
        return decoder().decode(value.encode(AS_BYTES)) if isinstance(value, str) else value

    try:
        return replace(
            contents,
            names=list(map(decode, contents.names)),
            columns=[_decoded_cells(cells, decode) for cells in contents.columns],
            declarations={j: _decoded_file(d, decode) for j, d in contents.declarations.items()},
        )
    except UnicodeError:
        raise wrong_encoding(encoding) from None


def _texts(contents: Contents) -> Iterator[str]:
    yield from contents.names
    for declared in contents.declarations.values():
        yield from (declared.label or "", *declared.value_labels.values())
    for cells in contents.columns:
        if cells.type == pa.string():
            yield from cells.filter(pc.invert(pc.string_is_ascii(cells))).unique().to_pylist()


def _decoded_cells(cells: pa.ChunkedArray, decode: Callable[[Any], Any]) -> pa.ChunkedArray:
    if cells.type != pa.string():
        return cells
    encoded = cells.combine_chunks().dictionary_encode()
    texts = pa.array(map(decode, encoded.dictionary.to_pylist()), pa.string())
    return pa.chunked_array([texts.take(encoded.indices)])


def _decoded_file(declared: Declarations, decode: Callable[[Any], Any]) -> Declarations:
    return replace(
        declared,
        label=decode(declared.label),
        value_labels={decode(code): decode(text) for code, text in declared.value_labels.items()},
        missing=[(decode(low), decode(high)) for low, high in declared.missing],
    )
