"""Read a model from a file: an .npz archive of arrays, or the drawing of a maze."""

import os
import tokenize
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from numeric.mdp import MDP, ModelError

from .grids import maze
from .limits import ARCHIVE_BYTES, DRAWING_BYTES

DEFAULT_GAMMA = 0.99
DRAWING_SUFFIXES = (".txt", ".maze", "")
SUFFIXES = (".npz", *filter(None, DRAWING_SUFFIXES))

_SPARSE = ("P_data", "P_indices", "P_indptr")
_OPTIONAL = ("start", "terminal", "available")
_KNOWN = ("P", "R", "gamma", *_OPTIONAL, *_SPARSE)
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_DAMAGE = (
    ValueError,
    OSError,
    EOFError,
    MemoryError,  # a header may claim any shape
    OverflowError,
    RuntimeError,  # an encrypted archive, or an unknown compression
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def load(path: str | os.PathLike[str], /, gamma: float | None = None, **options: Any) -> MDP:
    """Read an ``.npz`` archive, never with pickle, or a maze from a text file.

    An archive holds ``P`` and ``R``, and may hold ``gamma``, ``start``, ``terminal`` and
    ``available``. A CSR matrix is stored as ``P_data``, ``P_indices`` and ``P_indptr``. The
    discount is ``gamma`` if that is given, else the archive's, else 0.99. ``options`` go to
    ``maze``.
    """
    file, suffix = Path(path), Path(path).suffix.lower()
    try:
        if not file.is_file():
            raise ModelError("it is not a regular file" if file.exists() else "no such file")
        if suffix in DRAWING_SUFFIXES:
            if options.keys() - {"slip"}:
                raise ModelError(f"a maze has only the option slip, not {', '.join(options)}")
            return maze(_read_text(file), DEFAULT_GAMMA if gamma is None else gamma, **options)
        if suffix != ".npz":
            raise ModelError("a model's file is an .npz archive, or a maze drawn in a .txt file")
        if options:
            raise ModelError(f"an archive takes no options, such as {next(iter(options))}")
        return _from_arrays(_read_arrays(file), gamma)
    except (ModelError, OSError) as error:
        raise ModelError(f"{file}: {getattr(error, 'strerror', error)}") from None


def _read_text(file: Path) -> str:
    from charset_normalizer import from_bytes

    if file.stat().st_size > DRAWING_BYTES:
        raise ModelError(f"the file is larger than the limit of {DRAWING_BYTES:,} bytes")
    decoded = from_bytes(file.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0).best()
    if decoded is None:
        raise ModelError("it is not a text file")
    return str(decoded)


def _read_arrays(file: Path) -> dict[str, Any]:
    with file.open("rb") as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except _DAMAGE:
            raise ModelError("it is cut short, or no .npz archive as numpy.savez writes") from None
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        needed = ("R", *_SPARSE) if members.keys() & _SPARSE else ("P", "R")
        if missing := [name for name in needed if name not in members]:
            raise ModelError(
                f"it has no array {missing[0]}, only {sorted(members)!s:.200}; "
                "write it with numpy.savez(file, P=P, R=R)"
            )
        if "P" in members and "P" not in needed:
            raise ModelError("it holds both P and the parts of a sparse P; keep one")
        used = {name: member for name, member in members.items() if name in _KNOWN}
        if sum(member.file_size for member in used.values()) > ARCHIVE_BYTES:
            raise ModelError(f"it unpacks to more than the limit of {ARCHIVE_BYTES:,} bytes")
        if unused := sorted(members.keys() - used.keys()):
            message = f"{file}: ignoring {unused!s:.200}; a model has {', '.join(_KNOWN)}"
            warnings.warn(message, stacklevel=3)
        return {name: _read_array(archive, name, member) for name, member in used.items()}


def _read_array(archive: zipfile.ZipFile, name: str, member: zipfile.ZipInfo) -> Any:
    try:
        with archive.open(member) as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)
    except _DAMAGE as error:
        if "allow_pickle" not in str(error):
            raise ModelError(f"its array {name} is damaged: {error}") from None
        raise ModelError(
            f"its array {name} holds Python objects, which only pickle could read; store "
            f"numbers, and a sparse P as {', '.join(_SPARSE)}"
        ) from None


def _from_arrays(arrays: dict[str, Any], gamma: Any) -> MDP:
    if gamma is None:
        gamma = np.squeeze(arrays.get("gamma", DEFAULT_GAMMA))
    R, P = arrays["R"], arrays.get("P")
    if P is None:
        if R.ndim < 2:
            raise ModelError(f"R must have shape (S, A) or (S, A, S), not {R.shape}")
        P = sp.csr_array((R.shape[0] * R.shape[1], R.shape[0]))
        P.data, P.indices, P.indptr = (arrays[name] for name in _SPARSE)  # MDP checks them
    return MDP(P, R, gamma, **{name: arrays.get(name) for name in _OPTIONAL})
