"""Times whole runs of the commands, ours or the originals, and prints the seconds as CSV."""

import argparse
import subprocess
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

from compare import seconds

TOOLS = {
    "widemargin": ["wm-scale", "wm-train", "wm-predict", "wm-linear-train", "wm-linear-predict"],
    "original": ["svm-scale", "svm-train", "svm-predict", "liblinear-train", "liblinear-predict"],
}
KERNEL_ROWS = 30_000
"""LIBSVM would take hours on all of covtype, so the kernel commands get the start of each file."""


def head(path: Path, folder: Path) -> Path:
    with path.open("rb") as file:
        (folder / path.name).write_bytes(b"".join(islice(file, KERNEL_ROWS)))
    return folder / path.name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with each set's training file, and its test file as <set>.t")
    parser.add_argument("tools", choices=TOOLS, help="whose commands to run; they must be on the PATH")
    parser.add_argument("--sets", nargs="+", default=["a9a", "ijcnn1", "covtype"])
    parser.add_argument("--only", default="", help="run only the commands whose name holds this")
    options = parser.parse_args()
    for name in options.sets:
        with tempfile.TemporaryDirectory() as temporary:
            train, test, folder = options.data / name, options.data / f"{name}.t", Path(temporary)
            model, out = folder / "model", folder / "out"
            runs = [
                [train],
                [head(train, folder), model],
                [head(test, folder), model, out],
                [train, model],
                [test, model, out],
            ]
            for command, files in zip(TOOLS[options.tools], runs, strict=True):
                if options.only in command:
                    quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                    taken = seconds(partial(subprocess.run, [command, *files], check=True, **quietly), patience=0.5)
                    print(f"{name},{command},{taken:.4f}", flush=True)


if __name__ == "__main__":
    main()
