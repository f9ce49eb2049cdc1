"""Files, conversions, the commands, and starting up."""

import pickle
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import sklearn.datasets
import sklearn.svm

import widemargin.io
from races.data import DENSE, Data
from races.kernel import ROWS
from races.race import Entrant, Race, Step, installed
from races.tools import call, fitted
from widemargin import SVC, LinearSVC

OUR_COMMANDS = ["wm-scale", "wm-train", "wm-predict", "wm-linear-train", "wm-linear-predict"]
THEIR_COMMANDS = ["svm-scale", "svm-train", "svm-predict", "liblinear-train", "liblinear-predict"]
FOLDERS = {"wheel": Path(sys.executable).parent, "native": Path(__file__).parents[2] / "target" / "release"}
WIDEST = ("dense64", "sparse64")
run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def svmlight(library: Any) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        X, y = data.train.X, data.train.two
        widemargin.io.dump_svmlight_file(X, y, "rows")
        yield Step("load", partial(library.load_svmlight_file, "rows", dtype=X.dtype))
        yield Step("dump", partial(library.dump_svmlight_file, X, y, "copy"))

    return steps


def our_model_file(model: Any, tool: str) -> Entrant:
    def steps(data: Data) -> Iterator[Step]:
        model.fit(data.train.X, data.train.many)
        yield Step("dump", partial(getattr(widemargin.io, f"dump_{tool}_model"), model, "model"))
        yield Step("load", partial(getattr(widemargin.io, f"load_{tool}_model"), "model"))

    return steps


def libsvm_model_file(data: Data) -> Iterator[Step]:
    from libsvm.svmutil import svm_load_model, svm_save_model

    widemargin.io.dump_libsvm_model(SVC().fit(data.train.X, data.train.many), "model")
    yield Step("dump", partial(svm_save_model, "copy", svm_load_model("model")))
    yield Step("load", partial(svm_load_model, "model"))


def liblinear_model_file(data: Data) -> Iterator[Step]:
    from liblinear.liblinearutil import load_model, save_model

    widemargin.io.dump_liblinear_model(LinearSVC().fit(data.train.X, data.train.many), "model")
    yield Step("dump", partial(save_model, "copy", load_model("model")))
    yield Step("load", partial(load_model, "model"))


def our_onnx(data: Data) -> Any:
    from widemargin.onnx import to_onnx

    return partial(to_onnx, fitted(SVC(), data), data.train.X[:1])


def their_onnx(data: Data) -> Any:
    from skl2onnx import to_onnx

    return partial(to_onnx, fitted(sklearn.svm.SVC(), data), data.train.X[:1])


def conversion(convert: Any) -> Entrant:
    return call(lambda data: partial(convert, fitted(sklearn.svm.SVC(), data)))


def importing(module: str) -> Entrant:
    return call(lambda _: partial(run, [sys.executable, "-c", f"from {module} import SVC, LinearSVC"]))


def command(programs: list[Any], place: int) -> Entrant:
    """A whole run with default flags. A prediction reads a model of at most `ROWS` rows."""

    def steps(data: Data) -> Iterator[Step]:
        X, y = data.train.X, data.train.two
        dump = partial(widemargin.io.dump_svmlight_file, zero_based=False)
        dump(X, y, "rows")
        # Scaling to [-1, 1] would fill in every zero.
        arguments = [["-l", "0", "rows"], ["rows"], ["rows", "model", "out"], ["rows"], ["rows", "model", "out"]][place]
        if "model" in arguments:
            dump(X[:ROWS], y[:ROWS], "few")
            run([FOLDERS["wheel"] / OUR_COMMANDS[place - 1], "few", "model"])
        yield Step("run", partial(run, [programs[place], *arguments]))

    return steps


def command_races() -> Iterator[Race]:
    for build, folder in FOLDERS.items():
        for place, (name, original) in enumerate(zip(OUR_COMMANDS, THEIR_COMMANDS, strict=True)):
            if (folder / name).exists():
                peers = {original: command(THEIR_COMMANDS, place)} if shutil.which(original) else {}
                ours = command([folder / program for program in OUR_COMMANDS], place)
                yield Race(f"{name}, {build}", 5 * ROWS if "linear" in name else ROWS, ours, peers, forms=WIDEST)


RACES = [
    Race("svmlight", 5 * ROWS, svmlight(widemargin.io), {"scikit-learn": svmlight(sklearn.datasets)}),
    Race(
        "LIBSVM model",
        ROWS // 2,
        our_model_file(SVC(), "libsvm"),
        installed("libsvm", {"LIBSVM": libsvm_model_file}),
        forms=WIDEST,
    ),
    Race(
        "LIBLINEAR model",
        ROWS,
        our_model_file(LinearSVC(), "liblinear"),
        installed("liblinear", {"LIBLINEAR": liblinear_model_file}),
        forms=WIDEST,
    ),
    Race("to_onnx", ROWS // 2, call(our_onnx), {"skl2onnx": call(their_onnx)}, forms=DENSE),
    Race(
        "from_sklearn",
        ROWS // 2,
        conversion(widemargin.from_sklearn),
        baselines={"pickle": conversion(lambda model: pickle.loads(pickle.dumps(model)))},
    ),
    Race("import", 5, importing("widemargin"), {"scikit-learn": importing("sklearn.svm")}, forms=DENSE[:1]),
    *command_races(),
]
