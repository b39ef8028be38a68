"""Downloads files in blocks, which stay on disk so that a later try resumes."""

import io
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

import httpx
import stamina
from pydantic import ByteSize

from ..plugin.packs import Downloader, PackPart
from ..util.atomic import atomic_path
from ..util.errors import DamagemapError, describe
from ..util.hashing import fingerprint_of
from ..util.http import is_retryable
from ..util.progress import Progress

BLOCK_BYTES = 2**19
CONNECTIONS = 6
TIMEOUT_S = 30
ATTEMPTS = 6


class RemoteFile(NamedTuple):
    url: str
    size: int
    version: str | None
    block_bytes: int

    def blocks(self, span: range) -> list["Block"]:
        first, end = span.start - span.start % self.block_bytes, min(span.stop, self.size)
        return [
            Block(self, start, min(self.block_bytes, self.size - start))
            for start in range(first, end, self.block_bytes)
        ]


class Block(NamedTuple):
    file: RemoteFile
    start: int
    size: int


class BlockDownloader(Downloader):
    def __init__(self, folder: Path, limit_bytes: int, progress: Progress) -> None:
        self._folder, self._limit_bytes, self._progress = folder, limit_bytes, progress
        self._client = httpx.Client(
            timeout=TIMEOUT_S,
            follow_redirects=True,
            headers={"User-Agent": "damagemap", "Accept-Encoding": "identity"},
        )
        self._pool = ThreadPoolExecutor(CONNECTIONS)
        self._describe = cache(self._head)
        self._blocks: dict[Block, None] = {}
        self.total_bytes = 0

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._client.close()

    def get(self, url: str) -> bytes:
        content = self._request("GET", url, self._limit_bytes)[1]
        self._count(len(content))
        return content

    def open(self, url: str) -> BinaryIO:
        return io.BufferedReader(_Reader(self, self._describe(url)))

    def reserve(self, part: PackPart) -> None:
        """Count the part towards the limit, and queue it for `download`."""
        file = self._describe(part.url)
        spans = [range(file.size)] if part.ranges is None else part.ranges
        self._add(block for span in spans for block in file.blocks(span))

    def download(self) -> None:
        done, total = 0, sum(block.size for block in self._blocks)
        for block, _ in zip(self._blocks, self._pool.map(self._fetch, self._blocks), strict=True):
            done += block.size
            self._progress("Downloading (MB)", -(-done // 10**6), -(-total // 10**6))

    def read(self, file: RemoteFile, span: range) -> bytes:
        blocks, pieces = file.blocks(span), []
        self._add(blocks)
        for block, path in zip(blocks, self._pool.map(self._fetch, blocks), strict=True):
            with path.open("rb") as stored:
                position = block.start + stored.seek(max(span.start - block.start, 0))
                pieces.append(stored.read(min(span.stop, file.size) - position))
        return b"".join(pieces)

    def _add(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if block not in self._blocks:
                self._blocks[block] = None
                self._count(block.size)

    def _count(self, size: int) -> None:
        self.total_bytes += size
        if self.total_bytes > self._limit_bytes:
            raise self._too_large()

    def _too_large(self) -> DamagemapError:
        limit = ByteSize(self._limit_bytes).human_readable(decimal=True)
        return DamagemapError(
            f"The pack would be over the limit of {limit}. Give a smaller area, or raise --limit."
        )

    def _head(self, url: str) -> RemoteFile:
        headers = self._request("HEAD", url, 0)[0]
        if not (size := headers.get("Content-Length", "")).isdigit():
            raise DamagemapError(f"{url}: the server does not say how large the file is.")
        has_ranges = headers.get("Accept-Ranges") == "bytes"
        block_bytes = BLOCK_BYTES if has_ranges else max(int(size), 1)
        return RemoteFile(url, int(size), _version(headers), block_bytes)

    def _fetch(self, block: Block) -> Path:
        path, file = self._folder / fingerprint_of(*block.file, block.start), block.file
        if not path.exists():
            wanted = {"Range": f"bytes={block.start}-{block.start + block.size - 1}"}
            headers, content = self._request("GET", file.url, file.size, wanted)
            if _version(headers) != file.version or len(content) != block.size:
                raise DamagemapError(f"{file.url} changed while it was downloaded: try again.")
            self._folder.mkdir(parents=True, exist_ok=True)
            with atomic_path(path, tidy=False) as draft:
                draft.write_bytes(content)
        return path

    def _request(
        self, method: str, url: str, max_bytes: int, headers: Mapping[str, str] | None = None
    ) -> tuple[httpx.Headers, bytes]:
        try:
            return self._send(method, url, max_bytes, headers)
        except httpx.HTTPStatusError as error:
            cause = f"the server answered {error.response.status_code}"
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = describe(error)
        raise DamagemapError(
            f"{url}: {cause}. Nothing was loaded; the same command resumes the download."
        )

    @stamina.retry(on=is_retryable, attempts=ATTEMPTS, wait_initial=0.5, timeout=120)
    def _send(
        self, method: str, url: str, max_bytes: int, headers: Mapping[str, str] | None
    ) -> tuple[httpx.Headers, bytes]:
        content = bytearray()
        with self._client.stream(method, url, headers=headers) as response:
            for chunk in response.raise_for_status().iter_bytes():
                content += chunk
                if len(content) > max_bytes:
                    raise self._too_large()
        return response.headers, bytes(content)


def _version(headers: httpx.Headers) -> str | None:
    return headers.get("ETag") or headers.get("Last-Modified")


class _Reader(io.RawIOBase):
    def __init__(self, downloader: BlockDownloader, file: RemoteFile) -> None:
        self._downloader, self._file, self._position = downloader, file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._file.size)[whence], 0)
        return self._position

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._position >= self._file.size:
            return 0
        content = self._downloader.read(
            self._file, range(self._position, self._position + len(buffer))
        )
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
