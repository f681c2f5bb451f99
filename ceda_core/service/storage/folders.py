"""The private folder for uploads: this process's own, or one that a cluster shares."""

import os
import secrets
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from filelock import BaseFileLock, FileLock

from ceda_core.errors import CedaError

_OWN = "ceda-uploads-"
_IN_USE = "in-use.lock"


class Folder(Protocol):
    """A folder that only the server's user can open."""

    path: Path | None
    """None until it is needed."""

    def made(self) -> Path:
        """The folder, ready to be written to."""

    def close(self) -> None:
        """This process is done with it."""


def _is_private(path: Path) -> bool:
    """Whether the folder is this user's alone. Windows keeps each user's temporary files apart."""
    found = path.lstat()
    return not hasattr(os, "getuid") or (found.st_uid == os.getuid() and not found.st_mode & 0o077)


class OwnFolder:
    """A temporary folder that ends with its process or, after a crash, at the next start."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self._in_use: BaseFileLock | None = None
        self._closed = False
        self._lock = threading.Lock()
        # The system releases a lock when its process dies, however it dies.
        for mark in Path(tempfile.gettempdir()).glob(f"{_OWN}*/{_IN_USE}"):
            with suppress(OSError):
                if _is_private(mark.parent):
                    with FileLock(mark, blocking=False):
                        pass
                    shutil.rmtree(mark.parent)

    def made(self) -> Path:
        with self._lock:
            if self._closed:
                raise CedaError("The server is shutting down.")
            # The system may clear its temporary folder under a server that runs for weeks.
            if self.path is None or not self.path.is_dir():
                self.path = Path(tempfile.mkdtemp(prefix=_OWN))
                self._in_use = FileLock(self.path / _IN_USE, thread_local=False)
                self._in_use.acquire()
            return self.path

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self.path is not None and self._in_use is not None:
                self._in_use.release()
                shutil.rmtree(self.path, ignore_errors=True)


class SharedFolder:
    """A folder that outlasts any one process. It also holds the key that signs Redis's contents."""

    def __init__(self, named: str) -> None:
        default = Path(tempfile.gettempdir()) / "ceda-shared"
        self._path = Path(named).resolve() if named else default
        self.path: Path | None = self._path
        try:
            self.secret = self._secret()
        except OSError as error:
            raise CedaError(
                f"The shared folder {self._path} cannot be used: {error.strerror}. "
                "Name another in CEDA_SHARED_FOLDER."
            ) from None

    def made(self) -> Path:
        self._path.mkdir(mode=0o700, exist_ok=True)
        if not _is_private(self._path):
            raise CedaError(
                f"The shared folder {self._path} must belong to this user and be closed to others "
                "(chmod 700). Change it, or name another in CEDA_SHARED_FOLDER."
            )
        return self._path

    def _secret(self) -> str:
        file = self.made() / "signing.key"
        with FileLock(self._path / "signing.lock"):
            file.touch(mode=0o600)
            if not file.read_text():
                file.write_text(secrets.token_hex(32))
            return file.read_text()

    def close(self) -> None:
        """Other processes go on using it."""
