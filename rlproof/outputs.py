"""The plots and arrays that `solve` and `train` write."""

import os
from pathlib import Path
from typing import Any

from rlproof.errors import InputError

PLOT_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def check_destinations(plot: Path | None, save: Path | None, source: str | None = None) -> None:
    """Refuse before the run what could not be written after it, or would replace its input."""
    if plot is not None and plot.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"cannot plot to {plot}: its name must end in {', '.join(PLOT_FORMATS)}")
    if plot is not None and save is not None and plot.resolve() == save.resolve():
        raise InputError(f"--plot and --save both name {plot}")
    for path in filter(None, (plot, save)):
        folder = path.resolve().parent
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write {path}: its folder is missing or read-only")
        if source and os.path.exists(source) and path.exists() and path.samefile(source):
            raise InputError(f"cannot write {path}: it is the model's own file")


def save_figure(figure: Any, path: Path) -> None:
    from numeric.files import replacing

    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def save_arrays(arrays: dict[str, Any], path: Path) -> None:
    import numpy as np

    from numeric.files import replacing

    with replacing(path) as file:
        np.savez_compressed(file, **arrays)
