"""Transports for httpx2 that rewrite each request's schemas, and map the replies back.

    client = OpenAI(http_client=httpx2.Client(transport=Transport("openai")))

Faults go to the logger `schemalect` as warnings, and repairs as information.
"""

import json
import logging
from collections.abc import AsyncIterator, Iterator

import httpx2

from . import _native
from ._records import Nulls

__all__ = ["AsyncTransport", "Transport"]

_logger = logging.getLogger("schemalect")
# Those of the official SDKs. The defaults of httpx2 would make many streams wait for each other.
_LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)


class Transport(httpx2.BaseTransport):
    """For a synchronous client. `transport` sends the requests; the default obeys proxy variables.

    With `strict`, the provider enforces every schema that it can, whatever a request says. `model`
    stands in for the one that each request names.
    """

    def __init__(
        self,
        target: str,
        *,
        transport: httpx2.BaseTransport | None = None,
        model: str | None = None,
        strict: bool = False,
        nulls: Nulls = "auto",
        repairs: bool = True,
    ) -> None:
        self._interceptor = _native.Interceptor(target, model, strict, nulls, repairs)
        # Only a client reads the proxy variables, and not if it is given a transport, as the app's is.
        self._client = httpx2.Client(transport=transport, limits=_LIMITS)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if not self._interceptor.concerns(request.method, request.url.path):
            return self._client.send(request, stream=True)
        exchange = _Exchange(self._interceptor, request, request.read())
        if exchange.refusal is not None:
            return exchange.refusal
        response = self._client.send(exchange.request, stream=True)
        if (mapper := exchange.mapper_for(response)) is None:
            return response
        if mapper.is_stream():
            return _streamed(response, _Stream(response, mapper))
        try:
            for piece in response.iter_bytes():
                mapper.push(piece)
        finally:
            response.close()
        return _whole(response, mapper)

    def close(self) -> None:
        self._client.close()


class AsyncTransport(httpx2.AsyncBaseTransport):
    """The same as `Transport`, for an asynchronous client."""

    def __init__(
        self,
        target: str,
        *,
        transport: httpx2.AsyncBaseTransport | None = None,
        model: str | None = None,
        strict: bool = False,
        nulls: Nulls = "auto",
        repairs: bool = True,
    ) -> None:
        self._interceptor = _native.Interceptor(target, model, strict, nulls, repairs)
        self._client = httpx2.AsyncClient(transport=transport, limits=_LIMITS)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not self._interceptor.concerns(request.method, request.url.path):
            return await self._client.send(request, stream=True)
        exchange = _Exchange(self._interceptor, request, await request.aread())
        if exchange.refusal is not None:
            return exchange.refusal
        response = await self._client.send(exchange.request, stream=True)
        if (mapper := exchange.mapper_for(response)) is None:
            return response
        if mapper.is_stream():
            return _streamed(response, _Stream(response, mapper))
        try:
            async for piece in response.aiter_bytes():
                mapper.push(piece)
        finally:
            await response.aclose()
        return _whole(response, mapper)

    async def aclose(self) -> None:
        await self._client.aclose()


class _Exchange:
    """One request, rewritten. It is either sent, or answered with `refusal`."""

    def __init__(self, interceptor: _native.Interceptor, request: httpx2.Request, written: bytes) -> None:
        path = request.url.raw_path.decode().partition("?")[0]
        refusal, body, notes, self._way_back = interceptor.request(
            path, written, request.headers.get("authorization", "")
        )
        _log(notes)
        self.refusal: httpx2.Response | None = None
        self.request = request
        if refusal is not None:
            status, text = refusal
            self.refusal = httpx2.Response(status, headers={"content-type": "application/json"}, content=text)
        elif body is not None:
            headers = _without(request.headers, "content-length", "transfer-encoding")
            self.request = httpx2.Request(
                request.method, request.url, headers=headers, content=body, extensions=request.extensions
            )

    def mapper_for(self, response: httpx2.Response) -> _native.ReplyMapper | None:
        if self._way_back is None or not response.is_success:
            return None
        return self._way_back.reply(response.headers.get("content-type", ""))


class _Stream(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """It reads only when it is read, and closes its source when it is closed."""

    def __init__(self, source: httpx2.Response, mapper: _native.ReplyMapper) -> None:
        self._source = source
        self._mapper = mapper

    def __iter__(self) -> Iterator[bytes]:
        yield from map(self._mapper.push, self._source.iter_bytes())
        yield self._finish()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self._source.aiter_bytes():
            yield self._mapper.push(piece)
        yield self._finish()

    def close(self) -> None:
        self._finish()
        self._source.close()

    async def aclose(self) -> None:
        self._finish()
        await self._source.aclose()

    def _finish(self) -> bytes:
        rest, notes, _ = self._mapper.finish()
        _log(notes)
        return rest


def _whole(source: httpx2.Response, mapper: _native.ReplyMapper) -> httpx2.Response:
    body, notes, added = mapper.finish()
    _log(notes)
    response = _streamed(source, httpx2.ByteStream(body))
    response.headers.update(added)
    return response


def _streamed(source: httpx2.Response, stream: _Stream | httpx2.ByteStream) -> httpx2.Response:
    # The body has been decompressed, and its length changes.
    headers = _without(source.headers, "content-encoding", "content-length")
    return httpx2.Response(source.status_code, headers=headers, stream=stream, extensions=source.extensions)


def _without(headers: httpx2.Headers, *names: str) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers.raw if name.decode().lower() not in names]


def _log(notes: str) -> None:
    for note in json.loads(notes):
        _logger.log(logging.WARNING if note["kind"] == "fault" else logging.INFO, "%s", note["text"])
