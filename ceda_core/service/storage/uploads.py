"""Each visitor's uploaded files. The folder is the only record, so processes can share it.

An upload is two files. `ID` has the content. Its label, `ID.OWNER.KEY`, has the file's name, and
was last modified when the upload was last used. The label ends in `.BROWSER` if a browser may
delete the upload after its owner's cookie has ended.
"""

import hashlib
import os
import re
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from filelock import FileLock

from ceda_core.errors import CedaError, LimitError
from ceda_core.service.faults import DataGone, log
from ceda_core.service.storage.folders import Folder
from ceda_core.service.storage.keys import digest
from ceda_core.settings import Settings, settings

CHUNK = 1 << 20
STALLED_SECONDS = 300
"""Content without a label is a crash's leftover once nothing was written to it for this long."""
_CONTENT = re.compile(r"[0-9a-f]{32}")
_LABEL = re.compile(r"[0-9a-f]{32}(\.[0-9a-f]{32}){2,3}")


@dataclass(frozen=True)
class Upload:
    """One stored file."""

    id: str
    """Random, never sent to a browser, and the owner of everything computed from the file."""
    key: str
    """A hash of the content. It opens the file only together with the visitor's cookie."""
    name: str
    path: Path
    label: Path


def too_large() -> LimitError:
    """The refusal of a file past the limit."""
    return LimitError(
        f"The file is larger than the limit of {settings().max_megabytes:,} MB. "
        "Remove rows or columns, or raise CEDA_MAX_MEGABYTES."
    )


class Uploads:
    """The stored files, within the bounds for each visitor and for all together."""

    def __init__(self, folder: Folder, chosen: Settings) -> None:
        self._folder, self._settings = folder, chosen

    def add(self, visitor: str, name: str, stream: IO[bytes], browser: str = "") -> Upload:
        """Store a file a chunk at a time. The same content again gives the first upload back."""
        try:
            path = self._folder.made() / secrets.token_hex(16)
            try:
                return self._admit(visitor, browser, name, path, _copy(stream, path))
            except BaseException:
                path.unlink(missing_ok=True)
                raise
        except OSError as error:
            log.warning("An upload could not be stored: %s", error.strerror)
            raise CedaError(
                f"The server could not store the file: {error.strerror}. Try again later, or tell "
                "whoever runs it."
            ) from None

    def _admit(self, visitor: str, browser: str, name: str, path: Path, key: str) -> Upload:
        with FileLock(path.with_name("adding.lock")):
            own = self.of(visitor)
            if same := next((upload for upload in own if upload.key == key), None):
                path.unlink()
                path = same.path
            else:
                self._require_room([path, *(upload.path for upload in own)])
            label = _label(path, visitor, key, browser)
            # Written aside, so that no reader finds half a name.
            draft = path.with_name("label.draft")
            draft.touch(mode=0o600)
            draft.write_bytes(name.encode(errors="replace"))
            draft.replace(label)
            if same and same.label != label:
                same.label.unlink(missing_ok=True)
        return Upload(path.name, key, name, path, label)

    def _require_room(self, own: list[Path]) -> None:
        chosen = self._settings
        if len(own) > chosen.visitor_files or _megabytes(own) > chosen.visitor_megabytes:
            raise LimitError(
                f"One visitor may keep {chosen.visitor_files:,} files, of "
                f"{chosen.visitor_megabytes:,} MB in all. Use Remove my data, under Data set, and "
                "upload this file again."
            )
        if _megabytes(self._files(_CONTENT)) > chosen.store_megabytes:
            log.warning("An upload was refused: CEDA_STORE_MEGABYTES is reached")
            raise LimitError(
                "The server's room for uploads is full. Try again later, or ask whoever runs it "
                "to raise CEDA_STORE_MEGABYTES."
            )

    def _files(self, kind: re.Pattern[str], containing: str = "") -> list[Path]:
        if (folder := self._folder.path) is None:
            return []
        try:
            names = os.listdir(folder)  # noqa: PTH208 (most names never need to become a Path)
        except FileNotFoundError:
            return []
        return [folder / name for name in names if containing in name and kind.fullmatch(name)]

    def _labelled(self, containing: str) -> list[Upload]:
        uploads = []
        for label in self._files(_LABEL, containing):
            id_, _, key, *_ = label.name.split(".")
            # Another thread or process may remove it at any moment.
            with suppress(FileNotFoundError):
                name = label.read_bytes().decode()
                uploads.append(Upload(id_, key, name, label.with_name(id_), label))
        return sorted(uploads, key=lambda upload: (upload.name, upload.key))

    def all(self) -> list[Upload]:
        """Every upload, by name."""
        return self._labelled("")

    def of(self, visitor: str) -> list[Upload]:
        """One visitor's uploads, by name."""
        return self._labelled(f".{digest(visitor)}.")

    def sent_from(self, browser: str) -> list[Upload]:
        """One browser's uploads, whichever visitor it was at the time."""
        return self._labelled(f".{_browser_mark(browser)}") if browser else []

    def get(self, id_: str) -> Upload | None:
        """The upload with this id, unless it was removed."""
        return next((u for u in self._labelled(id_) if u.id == id_ and u.path.exists()), None)

    def exists(self, id_: str) -> bool:
        """A quicker way to ask whether `get` would find it."""
        return self._folder.path is not None and (self._folder.path / id_).exists()

    def find(self, visitor: str, key: str) -> Upload:
        """The visitor's own upload with this data key, which now counts as in use."""
        for upload in self.of(visitor):
            if upload.key == key:
                with suppress(FileNotFoundError):
                    os.utime(upload.label)
                    return upload
        raise DataGone

    def hand_over(self, giver: str, taker: str, browser: str = "") -> str | None:
        """Make the giver's upload the taker's, and return its data key if there was one."""
        for upload in self.of(giver):
            with suppress(FileNotFoundError):
                upload.label.rename(_label(upload.path, taker, upload.key, browser))
                return upload.key
        return None

    def idle(self) -> list[Upload]:
        """The uploads that have not been used for too long."""
        seconds = 60 * self._settings.idle_minutes
        return [upload for upload in self.all() if _older(upload.label, seconds)]

    def remove(self, upload: Upload) -> None:
        """Delete one upload."""
        upload.path.unlink(missing_ok=True)
        upload.label.unlink(missing_ok=True)

    def clear_unfinished(self) -> None:
        """Delete files that were still arriving when their process died."""
        labelled = {label.name.partition(".")[0] for label in self._files(_LABEL)}
        for path in self._files(_CONTENT):
            if path.name not in labelled and _older(path, STALLED_SECONDS):
                path.unlink(missing_ok=True)

    def close(self) -> None:
        """Give up the folder."""
        self._folder.close()


def _browser_mark(browser: str) -> str:
    return digest("browser", browser)


def _label(path: Path, visitor: str, key: str, browser: str) -> Path:
    ending = f".{_browser_mark(browser)}" if browser else ""
    return path.with_name(f"{path.name}.{digest(visitor)}.{key}{ending}")


def _older(path: Path, seconds: float) -> bool:
    try:
        return time.time() - path.stat().st_mtime > seconds
    except FileNotFoundError:
        return False


def _megabytes(paths: Iterable[Path]) -> float:
    total = 0
    for path in paths:
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total / 1e6


def _copy(stream: IO[bytes], path: Path) -> str:
    """Write the stream to a private file and return its hash."""
    content, room = hashlib.sha256(), settings().max_bytes
    path.touch(mode=0o600)
    with path.open("wb") as file:
        while chunk := stream.read(CHUNK):
            if (room := room - len(chunk)) < 0:
                raise too_large()
            content.update(chunk)
            file.write(chunk)
    return content.hexdigest()[:32]
