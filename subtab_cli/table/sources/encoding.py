"""Text files as UTF-8, which is all that the readers know."""

import codecs
import re
from dataclasses import replace
from functools import partial

from subtab_cli.errors import InputError, UsageError
from subtab_cli.notes import note
from subtab_cli.table.engine import Engine
from subtab_cli.table.sources.paths import File
from subtab_cli.table.sources.streams import spool

_CHUNK = 1 << 18
_EVIDENCE = 100_000


def as_utf8(engine: Engine, file: File, encoding: str | None) -> File:
    """The file itself if it is UTF-8, else a copy decoded as `encoding` or as chardet says."""
    if encoding is None:
        if _is_utf8(file):
            return file
        encoding = _detect(file)
    try:
        with file.path.open(encoding=encoding, newline="") as text:
            return replace(file, path=spool(engine, text, file.name))
    except LookupError:
        raise UsageError(f'--encoding: no encoding "{encoding}"; try cp1252 or utf-16') from None
    except UnicodeError as error:
        raise InputError(
            f"{file.name} is not in the encoding {encoding}; give --encoding"
        ) from error


def _is_utf8(file: File) -> bool:
    # UTF-16 without a byte-order mark can be valid UTF-8, with a NUL beside every letter.
    if (head := file.head(1024)).count(0) > len(head) / 3:
        return False
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        with file.path.open("rb", buffering=0) as stream:
            for chunk in iter(partial(stream.read, _CHUNK), b""):
                if decoder.getstate()[0] or not chunk.isascii():
                    decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _detect(file: File) -> str:
    import chardet

    evidence = _evidence(file)
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(evidence, encoding_era=era, prefer_superset=True, compat_names=False)
    encoding = found["encoding"]
    if encoding is None:
        raise InputError(f"{file.name} is not a table in any format or encoding that subtab reads")
    # Any other encoding would garble all the good characters for the sake of a few bad bytes.
    as_is = evidence.decode(errors="replace")
    if 3 * as_is.count("\ufffd") <= len(as_is) - len(as_is.encode("ascii", "ignore")) > 0:
        raise InputError(f"{file.name} is UTF-8 mixed with another encoding; give --encoding")
    # A word shows at a glance whether the guess is right.
    word = re.search(r"\w{0,12}[^\0-\x7f]\w{0,12}", evidence.decode(encoding, "ignore"))
    shown = f' ("{word[0]}")' if word else ""
    note(f"read {file.name} as {encoding}{shown}; --encoding overrides")
    return encoding


def _evidence(file: File) -> bytes:
    """The cells that are not plain ASCII, however late: digits and delimiters mislead chardet."""
    head = file.head(_EVIDENCE)
    if 0 in head:
        return head
    found = bytearray()
    with file.path.open("rb") as stream:
        for line in iter(partial(stream.readline, _EVIDENCE), b""):
            if not line.isascii():
                cells = re.split(rb'[,;\t"\r\n]', line)
                found += b"".join(cell + b" " for cell in cells if not cell.isascii())
                if len(found) > _EVIDENCE:
                    break
    return bytes(found)
