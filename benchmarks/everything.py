"""Run every timing benchmark in turn, and print their tables.

FOLDER holds `corpus/`, `real/` and `bench/`: the labelled documents and the peers' scripts, which
are not in this project. Without it, the parts that need them are left out.

Usage: python benchmarks/everything.py [FOLDER]
"""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    runs = [
        ["checking.py", "--documents", "200"],
        ["evaluation.py"],
        ["reports.py"],
        *([["documents.py", folder / "corpus", folder / "real"]] if folder else []),
        ["planning.py"],
        ["learning.py", *(["--peers", folder / "bench"] if folder else [])],
        ["policy.py"],
    ]
    failed = False
    for script, *words in runs:
        print(f"\n## {script}\n", flush=True)
        command = [sys.executable, Path(__file__).with_name(script), *words]
        failed |= subprocess.run(command, check=False).returncode != 0
    return failed


if __name__ == "__main__":
    sys.exit(main())
