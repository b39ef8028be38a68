"""What the engine's downloads share."""

import httpx


def is_retryable(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_server_error or error.response.status_code in (408, 429)
    transient = (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError, OSError)
    return isinstance(error, (*transient, httpx.ProxyError))
