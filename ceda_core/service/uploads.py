"""Each visitor's uploaded files, in a private folder."""

import hashlib
import secrets
import shutil
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from ceda_core.errors import CedaError, LimitError
from ceda_core.limits import limits
from ceda_core.service.faults import DataGone

CHUNK = 1 << 20


@dataclass
class Upload:
    """One stored file."""

    id: str
    """Random, never sent to a browser, and the owner of everything computed from the file."""
    visitor: str
    key: str
    """A hash of the content. It opens the file only together with the visitor's cookie."""
    name: str
    path: Path
    used: float = field(default_factory=time.time)


def too_large() -> LimitError:
    """The refusal of a file past the limit."""
    return LimitError(
        f"The file is larger than the limit of {limits().megabytes:,} MB. "
        "Remove rows or columns, or raise CEDA_MAX_MEGABYTES."
    )


class Uploads:
    """The stored files. Their folder is made on first use, for this process's user alone."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._uploads: dict[str, Upload] = {}
        self._closed = False
        self._lock = threading.Lock()

    def add(self, visitor: str, name: str, stream: IO[bytes]) -> Upload:
        """Store a file a chunk at a time. The same content again gives the first upload back."""
        id_ = secrets.token_hex(16)
        try:
            path = self._private_folder() / id_
            key = _copy(stream, path)
        except OSError as error:
            raise CedaError(f"The file could not be stored: {error.strerror}.") from None
        with self._lock:
            upload = self._find(visitor, key)
            if upload is None:
                upload = self._uploads[id_] = Upload(id_, visitor, key, name, path)
            else:
                upload.name = name
                path.unlink()
        return upload

    def _private_folder(self) -> Path:
        with self._lock:
            if self._closed:
                raise CedaError("The server is shutting down.")
            # The system may clear its temporary folder under a server that runs for weeks.
            if self._folder is None or not self._folder.is_dir():
                self._folder = Path(tempfile.mkdtemp(prefix="ceda-uploads-"))
            return self._folder

    def _find(self, visitor: str, key: str) -> Upload | None:
        for upload in self.of(visitor):
            if upload.key == key:
                upload.used = time.time()
                return upload
        return None

    def find(self, visitor: str, key: str) -> Upload:
        """The visitor's own upload with this data key, which now counts as in use."""
        if (upload := self._find(visitor, key)) is None:
            raise DataGone
        return upload

    def hand_over(self, giver: str, taker: str) -> str | None:
        """Make the giver's upload the taker's, and return its data key if there was one."""
        with self._lock:
            for upload in self.of(giver):
                upload.visitor = taker
                return upload.key
        return None

    def get(self, id_: str) -> Upload | None:
        """The upload with this id, unless it was removed."""
        return self._uploads.get(id_)

    def all(self) -> list[Upload]:
        """Every upload, oldest first."""
        return list(self._uploads.values())

    def of(self, visitor: str) -> list[Upload]:
        """One visitor's uploads."""
        return [upload for upload in self.all() if upload.visitor == visitor]

    def remove(self, upload: Upload) -> None:
        """Delete one upload."""
        with self._lock:
            self._uploads.pop(upload.id, None)
        upload.path.unlink(missing_ok=True)

    def close(self) -> None:
        """Delete the folder, with any file that is still arriving."""
        with self._lock:
            self._closed = True
            if self._folder is not None:
                shutil.rmtree(self._folder, ignore_errors=True)


def _copy(stream: IO[bytes], path: Path) -> str:
    """Write the stream to a private file and return its hash. A failure leaves no file."""
    content, room = hashlib.sha256(), limits().bytes
    path.touch(mode=0o600)
    try:
        with path.open("wb") as file:
            while chunk := stream.read(CHUNK):
                if (room := room - len(chunk)) < 0:
                    raise too_large()
                content.update(chunk)
                file.write(chunk)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    return content.hexdigest()[:32]
