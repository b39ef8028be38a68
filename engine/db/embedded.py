"""The PostGIS server that damagemap installs and runs when the user names none."""

import asyncio
import os
import secrets
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import site_cache_path
from pydantic import BaseModel
from sqlalchemy import URL

from ..util.atomic import DRAFT_PREFIX, atomic_path
from ..util.cache import cache_folder, cached
from ..util.errors import DamagemapError, describe

MAJOR_VERSION = "18"
HOST = "127.0.0.1"
ROLE = "postgres"
DATABASE = "damagemap"
LOCALE = ("--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8")
SERVER_SETTINGS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    "timezone": "UTC",
    # Failed statements would put posts' text into the log, where a purge cannot reach it.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}


class Address(BaseModel):
    port: int
    password: str


def install(major_version: str = MAJOR_VERSION) -> Path:
    """The folder of the server's programs, downloaded from conda-forge at first use."""
    return _install(f"postgresql-{major_version}", [f"postgresql {major_version}.*", "postgis 3.*"])


def client_programs(major_version: str = MAJOR_VERSION) -> Path:
    """A folder with `pg_dump`, `pg_restore` and `psql` of that version."""
    if found := shutil.which("pg_dump"):
        version = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
        if f"(PostgreSQL) {major_version}." in version or sys.platform == "win32":
            return Path(found).parent
    if major_version == MAJOR_VERSION:
        return install()
    return _install(f"postgresql-client-{major_version}", [f"postgresql {major_version}.*"])


def _install(name: str, specs: list[str]) -> Path:
    if sys.platform == "win32":
        raise DamagemapError(
            "There is no embedded PostGIS for Windows: install PostgreSQL with PostGIS, put its "
            "programs on the PATH, and set DAMAGEMAP_DATABASE_URL."
        )
    # Root's own cache is closed to the unprivileged user that runs root's server.
    cache = site_cache_path("damagemap") if _is_root() else cache_folder()
    prefix = cache.resolve() / name
    step = f"Installing {' and '.join(spec.split()[0] for spec in specs)}"
    return cached(str(prefix), lambda draft: _download(specs, draft, prefix), step) / "bin"


def _download(specs: list[str], draft: Path, prefix: Path) -> None:
    import rattler

    async def solve_and_install() -> None:
        packages = await rattler.solve(
            ["conda-forge"],
            specs,
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            packages, draft, alternative_target_prefix=prefix, show_progress=False
        )

    try:
        # A notebook already runs an event loop on this thread.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, solve_and_install()).result()
    except Exception as error:
        raise DamagemapError(
            f"{' and '.join(specs)} could not be installed from conda-forge, so check the "
            "connection, or set DAMAGEMAP_DATABASE_URL to a server of your own and put its "
            f"programs on the PATH ({describe(error)})."
        ) from error


def _is_root() -> bool:
    return sys.platform != "win32" and os.geteuid() == 0


class EmbeddedServer:
    """One server for each home. It outlives the command, so that GIS tools stay connected."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "database"
        self._data = self._folder / "data"
        self._address_file = self._folder / "address.json"

    @property
    def programs(self) -> Path:
        """Those of the major version that made the data folder, which no other can open."""
        made_by = self._data / "PG_VERSION"
        return install(made_by.read_text().strip() if made_by.exists() else MAJOR_VERSION)

    def start(self) -> URL:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"):
            if not self._data.exists():
                self._create()
            address = Address.model_validate_json(self._address_file.read_bytes())
            if not self._is_running():
                self._launch(address.port)
        return URL.create("postgresql", ROLE, address.password, HOST, address.port, DATABASE)

    def stop(self) -> bool:
        """Whether there was a server to stop."""
        if not self._data.exists() or not self._is_running():
            return False
        self._run(self._data, "pg_ctl", "stop", "--mode=fast")
        return True

    def _is_running(self) -> bool:
        return self._run(self._data, "pg_ctl", "status", check=False).returncode == 0

    def _create(self) -> None:
        address = Address(port=_free_port(), password=secrets.token_urlsafe(24))
        self._address_file.write_text(address.model_dump_json())
        for abandoned in self._folder.glob(f"{DRAFT_PREFIX}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with atomic_path(self._data) as draft:
            draft.mkdir(mode=0o700)
            self._initialize(draft, address)

    def _initialize(self, draft: Path, address: Address) -> None:
        if _is_root():
            shutil.chown(draft, "nobody")
        settings = [f"--set={name}={value}" for name, value in SERVER_SETTINGS.items()]
        self._run(draft, "initdb", f"--username={ROLE}", "--auth=reject", *LOCALE, *settings)
        (draft / "pg_hba.conf").write_text(f"host all all {HOST}/32 scram-sha-256\n")
        setup = f"ALTER ROLE {ROLE} PASSWORD '{address.password}'\nCREATE DATABASE {DATABASE}\n"
        self._run(draft, "postgres", "--single", "-c", "exit_on_error=on", "postgres", stdin=setup)

    def _launch(self, port: int) -> None:
        options = ("--log=server.log", "--timeout=600", f"--options=-p {port}")
        if self._run(self._data, "pg_ctl", "start", *options, check=False).returncode:
            log = (self._data / "server.log").read_text(errors="replace").splitlines()
            raise DamagemapError(
                f"The embedded database did not start on port {port} (set in "
                f"{self._address_file}). Its log ends: {' '.join(log[-4:])}"
            )

    def _run(
        self, data: Path, program: str, *arguments: str, check: bool = True, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        environment = {"PATH": os.defpath, "PGDATA": str(data), "LC_ALL": "C"}
        account: dict[str, Any] = {}
        if _is_root():
            import pwd

            nobody = pwd.getpwnam("nobody")
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            if sys.platform == "linux":
                # Reaches the data without opening root's folders above it to that user.
                environment["PGDATA"] = "/proc/self/cwd"
        done = subprocess.run(
            [self.programs / program, *arguments],
            cwd=data,
            env=environment,
            input=stdin,
            capture_output=True,
            text=True,
            start_new_session=True,
            **account,
        )
        if check and done.returncode:
            raise DamagemapError(f"The embedded database's {program} failed: {done.stderr.strip()}")
        return done


def _free_port() -> int:
    """One below the range that outgoing connections borrow from, so that it stays free."""
    while True:
        port = 20000 + secrets.randbelow(10000)
        with suppress(OSError), socket.create_server((HOST, port)):
            return port
