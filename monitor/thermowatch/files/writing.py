"""Every file that a command writes: it appears only when it is whole, and takes the place of no file of the user's."""

import gzip
import io
import os
import shutil
import signal
import stat
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from thermowatch.files.errors import FileError, naming
from thermowatch.files.streams import is_gzip

EXISTS = "it exists already; remove it or choose another name"
_BUFFER_BYTES = 1 << 18
_HEAD_BYTES = 1 << 20
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_drafts: set[Path] = set()

IsOurs = Callable[[Path], bool]  # whether a file is earlier output of the same kind


def check_output(path: Path, is_ours: IsOurs | None = None, force: bool = False) -> None:
    """Refuses a path that may not be written. With neither `is_ours` nor `force`, the file must be new."""
    with naming(path):
        if path.is_dir():
            raise FileError(path, "a folder, not a file")
        if not path.parent.is_dir():
            raise FileError(path, "its folder does not exist")
        if _is_stream(path) or not path.exists():
            return
        if not path.is_file() or not (is_ours or force):
            raise FileError(path, EXISTS)
        if is_ours and not force:
            advice = "choose another name, or overwrite it with --force"
            if path.stat().st_size and not is_ours(path):
                raise FileError(path, f"it exists, and is not earlier output of this kind; {advice}")
            if not os.access(path, os.W_OK):
                raise FileError(path, f"it is read-only; {advice}")


@contextmanager
def whole_file(path: Path, is_ours: IsOurs | None = None, force: bool = False) -> Iterator[IO[bytes]]:
    """A stream that becomes the file if all goes well. Otherwise the folder is left as it was."""
    check_output(path, is_ours, force)
    with naming(path):
        if _is_stream(path):
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))  # a link keeps pointing where it did
        with _draft(target) as draft:
            # Private until it has the old file's permissions, since whoever opens it meanwhile could read on.
            mode = 0o600 if target.exists() else 0o666
            with open(draft, "xb", _BUFFER_BYTES, opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                _keep_permissions(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            check_output(path, is_ours, force)  # a file may have come in the meantime
            draft.replace(target)


@contextmanager
def whole_text(
    path: Path, is_ours: IsOurs | None = None, force: bool = False, encoding: str = "utf-8"
) -> Iterator[IO[str]]:
    """As `whole_file`, for text that is gzipped if the name ends in .gz."""
    with whole_file(path, is_ours, force) as raw, packing(path, raw) as packed:
        text = io.TextIOWrapper(packed, encoding, newline="", write_through=True)
        try:
            yield text
        except UnicodeEncodeError as error:
            raise FileError(path, f"{error.object[error.start : error.end]!r} has no place in {encoding}") from None
        finally:
            text.detach()


def packing(path: Path, raw: IO[bytes]) -> Any:
    """A context whose stream is gzipped if the name says so. It leaves `raw` open."""
    return gzip.GzipFile(path.name, "wb", fileobj=raw) if is_gzip(path) else nullcontext(raw)


def head(path: Path) -> bytes:
    """How a file starts, unpacked, for an `IsOurs`. Nothing, if that cannot be read."""
    opener: Any = gzip.open if is_gzip(path) else open
    with suppress(gzip.BadGzipFile, EOFError, zlib.error), opener(path, "rb") as stream:
        return stream.read(_HEAD_BYTES)
    return b""


def _is_stream(path: Path) -> bool:
    """A pipe or terminal is written to, never replaced."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


def _keep_permissions(old: Path, new: Path) -> None:
    """As far as the file system and our own rights allow."""
    if not old.exists():
        return
    was = old.stat()
    for owners in ((-1, was.st_gid), (was.st_uid, -1)) if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(new, *owners)
    with suppress(OSError):
        shutil.copystat(old, new)  # with its access list


@contextmanager
def _draft(target: Path) -> Iterator[Path]:
    """A name beside the target. Its file is removed at the end, even if a signal ends the program."""
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    is_main = threading.current_thread() is threading.main_thread()
    fatal = [number for number in _ENDING_SIGNALS if is_main and signal.getsignal(number) == signal.SIG_DFL]
    _drafts.add(draft)
    for number in fatal:
        signal.signal(number, _end)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _end(number: int, _frame: object) -> None:
    for draft in _drafts:
        with suppress(OSError):
            draft.unlink()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process outlives its own signal
