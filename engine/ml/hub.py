"""Pretrained weights from the Hugging Face hub, pinned to a revision."""

import json
import shutil
from collections.abc import Callable
from http import HTTPStatus
from io import StringIO
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.utils import (
    build_hf_headers,
    hf_raise_for_status,
    http_backoff,
    http_stream_backoff,
    tqdm,
)

from ..util.cache import cache_folder, cached
from ..util.errors import DamagemapError
from ..util.progress import setup_step

WEIGHTS = "model.safetensors"
MB = 10**6
REQUEST_BYTES = 32 * MB
TIMEOUT_S = 60


def hub_file(repository: str, revision: str, name: str = WEIGHTS) -> Path:
    """The file in the Hugging Face cache, downloaded if it is not there yet."""
    if isinstance(found := try_to_load_from_cache(repository, name, revision=revision), str):
        return Path(found)
    with setup_step(_downloading(repository, name)) as progress:

        class Bar(tqdm):
            def __init__(self, *arguments: Any, **options: Any) -> None:
                super().__init__(*arguments, **options | {"disable": False, "file": StringIO()})

            def display(self, *_: Any, **__: Any) -> None:
                progress(int(self.n // MB), self.total and int(self.total // MB))

        return Path(hf_hub_download(repository, name, revision=revision, tqdm_class=Bar))


def hub_model(repository: str, revision: str, prefix: str = "") -> Path:
    """A folder for `from_pretrained`. Only the tensors named with `prefix` are downloaded."""
    config = hub_file(repository, revision, "config.json")
    url = hf_hub_url(repository, WEIGHTS, revision=revision)
    name = f"backbones/{repository.replace('/', '--')}-{revision}-{prefix}"

    def download(folder: Path) -> None:
        shutil.copyfile(config, folder / config.name)
        with setup_step(_downloading(repository, prefix)) as progress:
            _download_tensors(url, prefix, folder / WEIGHTS, progress)

    is_whole = not prefix or config.with_name(WEIGHTS).exists()
    if not is_whole and ((cache_folder() / name).exists() or _serves_ranges(url)):
        return cached(name, download)
    return hub_file(repository, revision).parent


def _download_tensors(
    url: str, prefix: str, file: Path, progress: Callable[[int, int], None]
) -> None:
    """A safetensors file is the length of its header, a header of offsets, and the tensors."""
    body = 8 + int.from_bytes(_read_range(url, 0, 8), "little")
    tensors = json.loads(_read_range(url, 8, body))
    spans = [each["data_offsets"] for name, each in tensors.items() if name.startswith(prefix)]
    first, last = min(spans)[0], max(spans)[1]
    header = {
        name: each | {"data_offsets": [offset - first for offset in each["data_offsets"]]}
        for name, each in tensors.items()
        if name != "__metadata__" and first <= each["data_offsets"][0] < last
    }
    encoded = json.dumps(header).encode()
    encoded += b" " * (-len(encoded) % 8)
    with file.open("wb") as output:
        output.write(len(encoded).to_bytes(8, "little") + encoded)
        for start in range(first, last, REQUEST_BYTES):
            progress((start - first) // MB, (last - first) // MB)
            output.write(_read_range(url, body + start, body + min(start + REQUEST_BYTES, last)))


def _serves_ranges(url: str) -> bool:
    """A mirror or a proxy may send only whole files."""
    with http_stream_backoff("GET", url, **_range_options(0, 8)) as response:
        return bool(response.status_code == HTTPStatus.PARTIAL_CONTENT)


def _read_range(url: str, start: int, stop: int) -> bytes:
    response = http_backoff("GET", url, **_range_options(start, stop))
    hf_raise_for_status(response)
    if len(response.content) != stop - start:
        raise DamagemapError(f"{url} did not send the part that was asked for. Try again.")
    return bytes(response.content)


def _range_options(start: int, stop: int) -> dict[str, Any]:
    headers = build_hf_headers() | {"Range": f"bytes={start}-{stop - 1}"}
    return {"headers": headers, "timeout": TIMEOUT_S, "follow_redirects": True}


def _downloading(repository: str, part: str) -> str:
    return f"Downloading {repository.partition('/')[2]}, {part} (MB)"
