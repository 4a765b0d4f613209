"""Removing credentials from text that leaves the program: notes, errors and names of sources."""

import re

MASK = "***"

# `pathlib` turns the two slashes of a URL into one, so one is enough here.
_SCHEME = r"\b[a-z][a-z0-9+.-]+:/{1,2}"
# People paste passwords with `/`, `@` or spaces in them. A colon before a port starts no password.
_PORT = r"\d+(?:\?(?![^/\s=]*@)|[:\s]|$|/(?![^/\s@]+@\w))"
_USER_INFO = rf"({_SCHEME})(?:[^/\s:@]*:(?!{_PORT}|\s)[^\n@]*@(?:[^/\s]*@)?|[^/\s?]*@)"
# A query string may hold spaces too, so it runs to its last parameter on the line. Outside HTTP,
# a `?` with no parameter after it belongs to a glob.
_QUERY = (
    rf"(\bhttps?:/[^?#\s]*|{_SCHEME}[^?#\s]*(?=\?[\w.-]+=))"
    r"""[?#](?:(?:(?!\s\S*:/).)*&[^\s=&]+=)?(?:[^\s'"]*[^\s'":;,)])?"""
)
# An ODBC value runs to the next semicolon, spaces included.
_VALUE = r"""(?:[^;='"{]*(?=;)|'(?:[^'\\]|\\.)*'|"[^"]*"|\{[^}]*\}|[^\s;&]*[^\s;&:'"])"""
# The settings of libpq, ODBC, JDBC and Azure connection strings that hold a credential.
_SETTING = (
    r"((?:password|passwd|\bpwd)\s*=\s*|\bpassword: (?=\S+$)"
    r"|(?:\bpass|secret|token|signature|\bsig|(?:api|access|account|secret)[-_]?key)=)" + _VALUE
)
# A login with no `//` before it, such as `me:pw@tcp(host)/db` or Oracle's `thin:me/pw@host:1521`.
_BARE_LOGIN = r"((?<![\w:/.-])[\w.-]+:|(?:\bthin:|\boci:)\w+/)[^\s:/@]+(?=@[\w.-]+[(:/]\w)"


def redact(text: str) -> str:
    """Text without the logins and query strings of URLs, or the passwords of connection strings.

    >>> redact("cannot open 'https://me:pw@host/a.csv?name=a b&token=1': HTTP 403")
    "cannot open 'https://host/a.csv': HTTP 403"
    >>> redact("cannot read host=db password='a b' user=me: no such file")
    'cannot read host=db password=*** user=me: no such file'
    """
    for pattern, kept in (
        (_USER_INFO, r"\1"),
        (_QUERY, r"\1"),
        (_SETTING, rf"\1{MASK}"),
        (_BARE_LOGIN, rf"\1{MASK}"),
    ):
        text = re.sub(pattern, kept, text, flags=re.IGNORECASE)
    return text


def redact_url(url: str) -> str:
    """As `redact`, for one whole path or URL, whose query string runs to the end of the text.

    >>> redact_url("https://host/a.csv?key=a b"), redact_url("s3://bucket/part-?.csv")
    ('https://host/a.csv', 's3://bucket/part-?.csv')
    """
    if "://" not in url:
        return url
    # In a message, a space or a quote ends a URL. Here they are hidden as control characters.
    hidden = re.sub(r"\s", " ", url).translate(str.maketrans(" '\"", "\0\1\2"))
    return redact(hidden).translate(str.maketrans("\0\1\2", " '\""))
