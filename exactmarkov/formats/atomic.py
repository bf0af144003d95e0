"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import uuid
from pathlib import Path

from exactmarkov.errors import InputError


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace a file in one step. Text is written as UTF-8, with its line ends unchanged.

    An existing file keeps its permissions, and a symbolic link keeps pointing at it.
    """
    data = as_bytes(content)
    given = Path(path).expanduser()
    try:
        if given.exists() and not given.is_file():  # A pipe or a device cannot be replaced.
            given.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(given)), data)
    except OSError as error:
        raise InputError(f'Could not write "{given}": {error.strerror}. Check the folder and the name.') from None


def as_bytes(content: str | bytes) -> bytes:
    """What a file holds for some content."""
    return content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                target.open("ab").close()  # Renaming would get round a read-only file's protection.
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
