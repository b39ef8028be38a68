"""Puts the programs that the tests run, and that this machine lacks, beside this Python.

They go to the cache folder, so nothing needs root and the system is left as it is.
"""

import asyncio
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from damagemap.engine.util.cache import cache_folder, cached

# Some older builds of the PostgreSQL driver accept a GDAL that cannot load them.
GDAL = ("libgdal-core", "libgdal-pg >=3.13")
CONDA_PACKAGES = {"ogr2ogr": GDAL, "ogrinfo": GDAL, "curl": ("curl",), "weed": ("seaweedfs",)}


def from_conda_forge(program: str) -> list[object]:
    import rattler

    packages = CONDA_PACKAGES[program]
    prefix = cache_folder().resolve() / "test-programs" / packages[0]

    async def install(draft: Path) -> None:
        system = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
        await rattler.install(records, draft, alternative_target_prefix=prefix, show_progress=False)

    return [cached(str(prefix), lambda draft: asyncio.run(install(draft))) / "bin" / program]


def unpack_debian_chromium(root: Path) -> None:
    """With the libraries and fonts that are not installed, through an apt state of its own."""
    with TemporaryDirectory() as state:
        for folder in ("lists", "archives"):
            Path(state, folder, "partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}"]
        apt += ["-oDebug::NoLocking=1"]
        # One unreachable source need not stop it.
        subprocess.run([*apt, "update"], check=False)
        wanted = ["--download-only", "--reinstall", "--no-install-recommends", "chromium"]
        subprocess.run([*apt, "install", *wanted], check=True)
        for package in Path(state, "archives").glob("*.deb"):
            subprocess.run(["dpkg", "--extract", package, root], check=True)


def chromium() -> list[object]:
    """Debian's build on Debian, and Playwright's elsewhere. conda-forge has none."""
    if sys.platform == "linux" and platform.freedesktop_os_release()["ID"] == "debian":
        root = cached("test-programs/chromium", unpack_debian_chromium).resolve()
        libraries = sorted({str(each.parent) for each in root.rglob("lib*.so*")})
        return [
            "env",
            f"LD_LIBRARY_PATH={':'.join(libraries)}",
            f"FONTCONFIG_PATH={root}/etc/fonts",
            f"XDG_DATA_HOME={root}/usr/share",
            root / "usr/lib/chromium/chromium",
        ]
    from playwright.sync_api import sync_playwright

    subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    with sync_playwright() as playwright:
        return [playwright.chromium.executable_path]


if __name__ == "__main__":
    if sys.prefix == sys.base_prefix:
        sys.exit("This replaces programs beside Python, so run it in a virtual environment.")
    for program in (*CONDA_PACKAGES, "chromium"):
        launcher = Path(sys.executable).with_name(program)
        # The cache may have been deleted since the launcher was written.
        launcher.unlink(missing_ok=True)
        if not shutil.which(program):
            command = chromium() if program == "chromium" else from_conda_forge(program)
            launcher.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
            launcher.chmod(0o755)
