"""Converting text files to UTF-8, the only encoding that the readers accept."""

import codecs
import re
from dataclasses import replace
from functools import partial

from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.spelling import option
from subtab_cli.table.engine.local import Engine
from subtab_cli.table.sources.files.streams import spool
from subtab_cli.table.storage.file import File

_CHUNK = 1 << 18
#: UTF-16 has a NUL in every delimiter and line end, so a short search finds one.
_NUL_SEARCH_BYTES = 1024
#: The amount that chardet examines by default.
_SAMPLE_BYTES = 200_000


def as_utf8(engine: Engine, file: File, encoding: str | None) -> File:
    """The file itself if it is UTF-8, else a copy decoded as `encoding` or as chardet says."""
    if encoding is None and _is_utf8_text(file):
        return file
    used, flag = encoding or _detect(file), option("encoding")
    try:
        with file.path.open(encoding=used, newline="") as text:
            copy = replace(file, path=spool(engine, text, file.name))
    except LookupError:
        raise UsageError(f'{flag}: no encoding "{used}"; try cp1252 or utf-16') from None
    except UnicodeError as error:
        raise InputError(f"{file.name} is not in the encoding {used}; give {flag}") from error
    if encoding is None:
        note(f"read {file.name} as {used}{_example(copy)}; {flag} overrides")
    return copy


def _is_utf8_text(file: File) -> bool:
    """Whether a file is valid UTF-8 with no NUL near its start, which UTF-16 would have."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        with file.path.open("rb", buffering=0) as stream:
            for chunk in iter(partial(stream.read, _CHUNK), b""):
                if decoder.getstate()[0] or not chunk.isascii():
                    decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return 0 not in file.head(_NUL_SEARCH_BYTES)


def _detect(file: File) -> str:
    import chardet

    sample = _sample(file)
    encoding = chardet.detect(
        sample,
        max_bytes=len(sample),
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(f"{file.name} is not a table in any format or encoding that subtab reads")
    return encoding


def _sample(file: File) -> bytes:
    """The bytes that chardet examines: whole lines, so that no character is cut in two.

    They start at the first line that is not plain ASCII, which may be far into the file. A NUL
    byte, as in UTF-16, is not plain.
    """
    with file.path.open("rb") as stream:
        lines = iter(partial(stream.readline, _SAMPLE_BYTES), b"")
        first = next((line for line in lines if not line.isascii() or 0 in line), b"")
        return first + stream.read(_SAMPLE_BYTES) + stream.readline(_SAMPLE_BYTES)


def _example(decoded: File) -> str:
    """The first word that is not ASCII, by which the user can check the guess."""
    with decoded.path.open(encoding="utf-8") as text:
        for line in iter(partial(text.readline, _CHUNK), ""):
            if not line.isascii() and (word := re.search(r"\w{0,12}[^\0-\x7f]\w{0,12}", line)):
                return f' ("{word[0]}")'
    return ""
