"""fsspec's file systems, set up for long downloads, failing servers, proxies and public buckets."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any
from urllib.parse import quote, urlsplit

import aiohttp
import fsspec
import tenacity
from fsspec.asyn import sync
from fsspec.implementations.http import HTTPFileSystem
from yarl import URL

#: A download may take any time. Only a server that stays silent for this many seconds ends it.
CONNECT_TIMEOUT = 30
READ_TIMEOUT = 60
_ATTEMPTS = 5
#: Seconds before the second attempt. Each later pause is twice the one before.
FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 60
#: The statuses by which a server or a gateway says that it may work later.
_TRANSIENT = {408, 429, 500, 502, 503, 504}
#: What may stand in a URL unescaped, and `%`, so that escapes stay as they are.
_LEGAL = "%/:?@!$&'()*+,;=[]"

#: What a body that ends too soon raises.
TRUNCATIONS = (aiohttp.ClientPayloadError, EOFError)


def file_system(protocol: str) -> Any:
    """A new file system: the shared instance would remember listings from command to command."""
    system = _new_system(protocol)
    # Readers ask for the ranges that they need. Reading ahead would add up to 50 MB to each.
    system.open = partial(system.open, cache_type="none")
    return system


def _new_system(protocol: str) -> Any:
    if protocol == "http":
        return _WebFileSystem(
            skip_instance_cache=True,
            client_kwargs={
                "timeout": aiohttp.ClientTimeout(
                    total=None, sock_connect=CONNECT_TIMEOUT, sock_read=READ_TIMEOUT
                ),
                "trust_env": True,
                "requote_redirect_url": False,
                "middlewares": [_send],
            },
        )
    system = fsspec.filesystem(protocol, skip_instance_cache=True)
    if protocol in ("s3", "s3a") and not _has_credentials(system):
        return fsspec.filesystem(protocol, skip_instance_cache=True, anon=True)
    return system


def _has_credentials(s3: Any) -> bool:
    if s3.anon or s3.key or "aws_access_key_id" in s3.client_kwargs:
        return not s3.anon
    s3.connect()
    return sync(s3.loop, s3.session.get_credentials) is not None


def s3_settings(s3: Any, bucket: str) -> dict[str, str]:
    """The endpoint, region and credentials that a file system uses, for another client of S3."""
    client = s3.connect()
    settings = {"aws_region": client.meta.region_name}
    with suppress(OSError):  # a reader may not be allowed to ask where a bucket is
        found = s3.call_s3("head_bucket", Bucket=bucket).get("BucketRegion")
        settings["aws_region"] = found or settings["aws_region"]
    if not (endpoint := client.meta.endpoint_url).endswith(".amazonaws.com"):
        settings |= {"aws_endpoint_url": endpoint, "aws_allow_http": "true"}
    if s3.anon:
        return settings | {"aws_skip_signature": "true"}
    keys = sync(s3.loop, client._get_credentials().get_frozen_credentials)
    settings |= {"aws_access_key_id": keys.access_key, "aws_secret_access_key": keys.secret_key}
    return settings | ({"aws_session_token": keys.token} if keys.token else {})


class _WebFileSystem(HTTPFileSystem):  # type: ignore[misc]
    """HTTP, where a URL names one file and is sent as it was typed."""

    def encode_url(self, url: str) -> URL:
        """A signature covers the exact text of a URL, so only illegal characters are escaped."""
        parts = urlsplit(url)
        return URL.build(
            scheme=parts.scheme,
            authority=URL(url).raw_authority,
            path=quote(parts.path, _LEGAL),
            query_string=quote(parts.query, _LEGAL),
            encoded=True,
        )

    def glob(self, path: str, **_: Any) -> list[str]:
        return [path]

    def modified(self, path: str) -> datetime:
        """DuckDB asks when a file changed, which a server need not tell."""
        return datetime.fromtimestamp(0, UTC)


def _pause(state: tenacity.RetryCallState) -> float:
    """Exponential backoff, or the seconds that the server asks for if those are more."""
    asked = ""
    if state.outcome and not state.outcome.failed:
        asked = state.outcome.result().headers.get("Retry-After", "")
    backoff = FIRST_PAUSE * 2 ** (state.attempt_number - 1)
    return min(max(backoff, int(asked) if asked.isdecimal() else 0), _LONGEST_PAUSE)


def _last_outcome(state: tenacity.RetryCallState) -> Any:
    return state.outcome and state.outcome.result()


def _retrying(condition: tenacity.retry_base) -> Any:
    return tenacity.retry(
        retry=condition,
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=_pause,
        retry_error_callback=_last_outcome,
    )


def _is_interruption(error: BaseException) -> bool:
    """A host that is unknown, refuses connections or has a bad certificate is not asked again."""
    lost = (*TRUNCATIONS, aiohttp.ClientConnectionError, ConnectionError, TimeoutError)
    unreachable = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)
    return isinstance(error, lost) and not isinstance(error, unreachable)


#: Decorates a function that reads a whole file, so that it starts again if the body breaks off.
retrying_download = _retrying(tenacity.retry_if_exception(_is_interruption))


@_retrying(  # type: ignore[untyped-decorator]
    tenacity.retry_if_exception(_is_interruption)
    | tenacity.retry_if_result(lambda response: response.status in _TRANSIENT)
)
async def _send(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """One request. A range is read here, so that one that breaks off is asked for again."""
    response = await handler(request)
    if response.status in _TRANSIENT:
        response.release()
    elif response.status == 206:
        body = await response.read()
        span = re.match(r"bytes (\d+)-(\d+)", response.headers.get("Content-Range", ""))
        if span and len(body) <= int(span[2]) - int(span[1]):
            raise EOFError("the download was cut short")
    return response
