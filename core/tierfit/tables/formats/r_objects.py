"""The objects in an R data file, parsed by rdata. Functions and formulas in it stay inert data.

rdata's public `parse_data` will not do for uploads. It makes an object of every string, so that a
million rows with one column of text take 20 times as long. It cannot be stopped at a limit, and it
fails on a workspace that holds a fit of lme4. So its private parser is extended here, and its
version is capped in pyproject.toml.
"""

import codecs
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rdata.parser import CharFlags, RObject, RObjectType
from rdata.parser._parser import BYTECODE_SPECIAL_SET, parse_r_object_info
from rdata.parser._xdr import ParserXDR

from tierfit.errors import InputError
from tierfit.tables import limits
from tierfit.tables.formats.package_texts import wrong_encoding

_INTEGER = struct.Struct(">i")
_STRINGS_AT_ONCE = 1 << 16
_BINARY_FORMAT = b"X\n"
_WORKSPACE_HEADER = len(b"RDX3\n")
# R's codes for three kinds of object that the library lacks. They occur within saved functions.
_PACKAGE, _BASE_NAMESPACE, _UNBOUND = 248, 250, 252
_LISTS = (RObjectType.VEC, RObjectType.EXPR)
_NULL = RObject(parse_r_object_info(RObjectType.NILVALUE.value), None, None)
_IS_UNICODE = int(CharFlags.ASCII | CharFlags.UTF8 | CharFlags.BYTES)
_IS_LATIN1 = int(CharFlags.LATIN1)
_STRING = RObjectType.CHAR.value


def objects_in(content: bytes, encoding: str | None) -> dict[str, RObject]:
    """Return a workspace's objects by name, or the one object of an .rds file under no name."""
    is_workspace = content.startswith(b"RD")
    start = _WORKSPACE_HEADER if is_workspace else 0
    if not content.startswith(_BINARY_FORMAT, start):
        raise InputError(
            "The R data file is not in R's usual binary format. Save it again with saveRDS(), "
            "without ascii = TRUE."
        )
    parser = _Parser(content, start + len(_BINARY_FORMAT), encoding)
    try:
        objects = dict(parser.workspace()) if is_workspace else {"": parser.parse_R_object([])}
    except (RecursionError, NotImplementedError):
        raise InputError(
            "The R data file is damaged, or holds an object that cannot be passed over, such as a "
            "very long formula. Save the data frame alone, with saveRDS()."
        ) from None
    if parser.file.read(1):
        raise ValueError("it goes on after its last object")
    return objects


def attributes_of(item: RObject) -> dict[str, RObject]:
    """Return an object's attributes by name."""
    pair = item.value[2] if item.info.type is RObjectType.ALTREP else item.attributes
    attributes = {}
    while pair is not None and pair.info.type is RObjectType.LIST:
        attributes[_name_of(pair.tag)] = pair.value[0]
        pair = pair.value[1]
    return attributes


def members_of(item: RObject) -> list[RObject] | None:
    """Return the members of a list, or None for any other object."""
    item = _unwrapped(item)
    return item.value if item.info.type is RObjectType.VEC else None


def length_of(item: RObject) -> int | None:
    """Return the length of what `values_of` would give, without expanding a sequence."""
    item = _unwrapped(item)
    if item.info.type is RObjectType.ALTREP:
        form, state = _compact_form(item), item.value[1]
        if form == "deferred_string":
            return length_of(state.value[0])
        return int(state.value[0]) if _is_sequence(item) else None
    is_plain = item.info.type.name in ("LGL", "INT", "REAL", "STR")
    return len(item.value) if is_plain else None


def values_of(item: RObject) -> pa.ChunkedArray:
    """Return a vector of truth values, numbers or text, with nulls for NA."""
    item = _unwrapped(item)
    if item.info.type is RObjectType.STR:
        return item.value
    if item.info.type is RObjectType.REAL:
        return pa.chunked_array([pa.array(item.value, from_pandas=True)])
    if item.info.type is not RObjectType.ALTREP:
        mask = np.ma.getmaskarray(item.value)
        return pa.chunked_array([pa.array(np.ma.getdata(item.value), mask=mask)])
    form, state = _compact_form(item), item.value[1]
    if form == "deferred_string":
        return _as_character(values_of(state.value[0]), penalty=int(state.value[1].value[0]))
    length, first, step = map(int, state.value)
    sequence = pa.chunked_array([first + step * np.arange(length)])
    return sequence.cast(pa.int32() if form == "compact_intseq" else pa.float64())


def long_integers_of(item: RObject) -> pa.ChunkedArray:
    """Return an integer64 vector, which the package bit64 keeps in the bytes of doubles."""
    whole = _unwrapped(item).value.view(np.int64)
    return pa.chunked_array([pa.array(whole, mask=whole == np.iinfo(np.int64).min)])


def _compact_form(item: RObject) -> str:
    """Return the name of the form in which R holds a vector that it has not written out."""
    return _name_of(item.value[0].value[0])


def _is_sequence(item: RObject) -> bool:
    return _compact_form(item) in ("compact_intseq", "compact_realseq")


def _unwrapped(item: RObject) -> RObject:
    """R wraps a vector to note that it is sorted, or to give it attributes without a copy."""
    while item.info.type is RObjectType.ALTREP:
        if not _compact_form(item).startswith("wrap_"):
            break
        item = item.value[1].value[0]
    return item


def _as_character(numbers: pa.ChunkedArray, penalty: int) -> pa.ChunkedArray:
    """Spell numbers as R's as.character() does, which R puts off until the text is needed."""
    if pa.types.is_integer(numbers.type):
        return numbers.cast(pa.string())
    encoded = numbers.combine_chunks().dictionary_encode()
    distinct = encoded.dictionary.to_numpy()
    # Most are ids, which Arrow spells as R does. Only round ones may be shorter as 1e+05.
    whole = np.where(np.abs(distinct) < 1e15, distinct, 0).astype(np.int64)
    is_other = (whole != distinct) | (whole % 10_000 == 0)
    others = pa.array([_spelt(n, penalty) for n in distinct[is_other].tolist()], pa.string())
    labels = pc.replace_with_mask(pa.array(whole).cast(pa.string()), pa.array(is_other), others)
    return pa.chunked_array([labels.take(encoded.indices)])


def _spelt(number: float, penalty: int) -> str:
    if np.isinf(number):
        return "Inf" if number > 0 else "-Inf"
    # Whole numbers keep all their digits, so that long ids stay apart.
    rounded = number + 0 if number.is_integer() else float(f"{number:.15g}")
    fixed = np.format_float_positional(rounded, trim="-")
    scientific = np.format_float_scientific(rounded, trim="-")
    return fixed if len(fixed) <= len(scientific) + penalty else scientific


def _name_of(tag: Any) -> str:
    symbol = tag.referenced_object or tag
    return symbol.value.value.decode(errors="backslashreplace")


def _check_length(length: int) -> None:
    if length < 0:
        raise ValueError("a vector has no valid length")
    limits.check_shape(length, 1, "A vector in the file has")


class _Parser(ParserXDR):
    """A character vector's value is an Arrow array, and compact vectors are not expanded."""

    def __init__(self, content: bytes, start: int, encoding: str | None) -> None:
        # Given bytes and not a view, the parser shares their memory.
        super().__init__(content, expand_altrep=False, altrep_constructor_dict={})  # type: ignore[arg-type]
        self.file.seek(start)
        self._content = content
        self._n_objects = 0
        self._n_bytes = len(content)
        stated = self.parse_extra_info(self.parse_versions()).encoding
        self._encoding = encoding or _native_encoding(stated)

    def workspace(self) -> Iterator[tuple[str, RObject]]:
        """Yield each name and object. The library would recurse once for each."""
        references: list[RObject] = []
        while parse_r_object_info(self.parse_int()).type is RObjectType.LIST:
            name = _name_of(self.parse_R_object(references))
            yield name, self.parse_R_object(references)

    def parse_int(self) -> int:
        return _INTEGER.unpack(self.parse_string(_INTEGER.size))[0]

    def parse_string(self, length: int) -> bytes:
        self._require(length)
        return self.file.read(length)

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        self._n_objects += 1
        limits.check_r_objects(self._n_objects)
        if info_int is not None and RObjectType(info_int) in BYTECODE_SPECIAL_SET:
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        # An ordinary object within compiled code starts afresh, which the library overlooks.
        item = self._parse_apart(reference_list) or super().parse_R_object(reference_list)
        if item.info.type is RObjectType.ALTREP and _is_sequence(item):
            # A sequence such as 1:n takes a few bytes in the file, but counts as if written out.
            _check_length(length := length_of(item) or 0)
            self._n_bytes += 8 * length
            limits.check_size(self._n_bytes)
        return item

    def _parse_apart(self, references: list[RObject]) -> RObject | None:
        """Parse the next object, or return None and leave it to the library."""
        start = self.file.tell()
        flags = self.parse_int()
        code = flags & 0xFF
        if code == _PACKAGE:
            self.parse_int()
            self._parse_strings()
            references.append(_NULL)
        if code in (_PACKAGE, _BASE_NAMESPACE, _UNBOUND):
            return _NULL
        info = parse_r_object_info(flags)
        if info.type is RObjectType.STR:
            value = self._parse_strings()
        elif info.type is RObjectType.RAW:
            value = self._skip(self.parse_int())
        else:
            if info.type in _LISTS:
                self._require(length := self.parse_int())
                limits.check_r_objects(self._n_objects + length)
            self.file.seek(start)
            return None
        return RObject(info, value, self.parse_R_object(references) if info.attributes else None)

    def _parse_strings(self) -> pa.ChunkedArray:
        length = self.parse_int()
        self._require(8 * length)
        _check_length(length)
        starts = range(0, length, _STRINGS_AT_ONCE)
        blocks = [self._parse_block(min(_STRINGS_AT_ONCE, length - start)) for start in starts]
        return pa.chunked_array(blocks, pa.string())

    def _parse_block(self, n_strings: int) -> pa.Array:
        """A string has four bytes of flags, its length or -1 for NA, and its bytes."""
        content, start, read_integer = self._content, self.file.tell(), _INTEGER.unpack_from
        distinct: dict[bytes, int] = {}
        places = []
        for _ in range(n_strings):
            (length,) = read_integer(content, start + 4)
            end = start + 8 + length if length > 0 else start + 8
            places.append(distinct.setdefault(content[start:end], len(distinct)))
            start = end
        self._skip(start - self.file.tell())
        labels = pa.array(map(self._decoded, distinct), pa.string())
        return labels.take(pa.array(places, pa.int32()))

    def _decoded(self, string: bytes) -> str | None:
        if string[3] != _STRING:
            raise ValueError("a character vector holds something else")
        if string[4] == 0xFF:
            return None
        flags = int.from_bytes(string[:4], "big") >> 12
        if flags & _IS_UNICODE:
            return string[8:].decode(errors="backslashreplace")
        if flags & _IS_LATIN1:  # R takes this for Windows-1252.
            return string[8:].decode("cp1252", "backslashreplace")
        try:
            return string[8:].decode(self._encoding)
        except UnicodeError:
            raise wrong_encoding() from None

    def _skip(self, n_bytes: int) -> int:
        """Move past so many bytes, and return where they start."""
        self._require(n_bytes)
        return self.file.seek(n_bytes, 1) - n_bytes

    def _require(self, n_bytes: int) -> None:
        if not 0 <= n_bytes <= len(self._content) - self.file.tell():
            raise ValueError("it ends too early")


def _native_encoding(stated: str | None) -> str:
    """Text in no locale, or in an unknown one, is most likely UTF-8."""
    try:
        name = codecs.lookup(stated or "ascii").name
    except LookupError:
        return "utf-8"
    return "utf-8" if name == "ascii" else name
