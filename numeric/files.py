"""Write a file so that readers see its old contents or its new ones, never a part."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


class WriteError(OSError, ValueError):
    """A file cannot be written. A ValueError too, because the path is the user's input."""


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block ends without an error.

    An existing file keeps its permissions, and a symbolic link keeps pointing at it.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".rlproof-{secrets.token_hex(6)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise OSError("it is not a regular file")
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        cause = (error.strerror or error) if target.parent.is_dir() else "its folder does not exist"
        raise WriteError(f"cannot write {os.fspath(path)}: {cause}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def write_atomically(path: str | os.PathLike[str], contents: bytes | str) -> None:
    """Replace `path` by `contents`; text is written as UTF-8."""
    with replacing(path) as file:
        file.write(contents.encode() if isinstance(contents, str) else contents)
