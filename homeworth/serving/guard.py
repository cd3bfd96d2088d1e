"""Who is answered, and how much they may send."""

import base64
import binascii
import secrets
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from homeworth import limits

LOCAL_NAMES = ("127.0.0.1", "localhost")
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    token: str | None
    is_local: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, marked)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        # A web page could point a name of its own at this machine, and then read the sales.
        if self.is_local and headers.get("host", "").lower().partition(":")[0] not in LOCAL_NAMES:
            return _refuse(400, "This server answers only to 127.0.0.1 and localhost.")
        if self.token and not secrets.compare_digest(_token_in(headers), self.token.encode()):
            detail = "Give the token as a bearer token, or as the password with any name."
            return _refuse(401, detail, {"WWW-Authenticate": 'Basic realm="homeworth"'})
        if "transfer-encoding" in headers:
            return _refuse(411, "Give the request a Content-Length.")
        if int(headers.get("content-length", 0)) > limits.REQUEST_BYTES:
            return _refuse(413, f"A request may have {limits.REQUEST_BYTES:,} bytes at most.")
        return None


def _token_in(headers: Headers) -> bytes:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return given.encode("latin-1")
    try:
        return base64.b64decode(given.encode("latin-1")).partition(b":")[2]
    except binascii.Error:
        return b""


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
