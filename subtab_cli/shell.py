"""Quoting for the command lines that subtab prints for its user to paste."""

import os
import re
import shlex


def quoted(*lines: str) -> str:
    r"""Lines as one word for a shell, in the quoting that is easiest to read.

    Characters that must not reach a terminal as they are become the shell's escapes.

    >>> print(quoted("a.csv"), quoted("a = 'x'"), quoted('"a b" > 1'), quoted("a = 'x\ty'"))
    a.csv "a = 'x'" '"a b" > 1' $'a = \'x\x09y\''
    """
    if not all(map(str.isprintable, lines)):
        return "$'" + "\n".join("".join(map(_escaped, line)) for line in lines) + "'"
    text = "\n".join(lines)
    plain = shlex.quote(text)
    if plain == text or set(text) & set("!$`") or ("'" not in text and set(text) & set('"\\')):
        return plain
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _escaped(character: str) -> str:
    if not character.isprintable():
        return "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))
    return "\\" + character if character in "\\'" else character
