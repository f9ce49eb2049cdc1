"""The commands' flags, output and failures. test_libsvm_exchange.py compares their models with the real ones."""

import gzip
import os
import re
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from liblinear import liblinearutil as liblinear
from libsvm import svmutil as libsvm
from sklearn.preprocessing import MinMaxScaler

import widemargin
import widemargin.io
from commands import as_text, problem, write

SCRIPTS = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]["scripts"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes, signals or terminals")
pytestmark = pytest.mark.usefixtures("_data", "_serial_libsvm", "_seeded_c_library")


@pytest.fixture
def _data(run):
    write("classes", as_text(*problem((7, 3, 5))))
    write("targets", as_text(*problem(())))


def script(line, then=""):
    """The arguments of a process that does what the installed script does."""
    name, *arguments = line.split()
    module, function = SCRIPTS[name].split(":")
    code = f"import sys; from {module} import {function}; status = {function}(); {then}\nsys.exit(status)"
    return [sys.executable, "-c", code, *arguments]


@pytest.mark.parametrize("name", SCRIPTS)
def test_each_script_starts_without_numpy(run, name):
    arguments = script(f"{name} --version", then="assert not {'numpy', 'scipy', 'sklearn'} & {*sys.modules}")
    assert subprocess.check_output(arguments, text=True) == f"{name} {widemargin.__version__}\n"
    assert run(f"{name} --help").out.startswith(f"Usage: {name} [options] ")
    assert "Usage: " in run(name, fails=True).err


@pytest.mark.parametrize(("command", "suffix"), [("wm-", " (classification)"), ("wm-linear-", "")])
def test_the_lines_that_scripts_parse(run, command, suffix):
    Path("folder").mkdir()
    Path("classes").rename("folder/classes")
    assert run(f"{command}train -q folder/classes").out == ""
    report = run(f"{command}predict folder/classes classes.model out").out
    correct = (np.loadtxt("out") == problem((7, 3, 5))[1]).sum()
    assert report == f"Accuracy = {100 * correct / 90:g}% ({correct}/90){suffix}\n"
    assert run(f"{command}predict -q folder/classes classes.model out").out == ""

    run(f"{command}train -s {'3' if suffix else '12'} targets")
    report = run(f"{command}predict targets targets.model out").out
    found, y = np.loadtxt("out"), problem(())[1]
    assert report == (
        f"Mean squared error = {np.mean((found - y) ** 2):g} (regression)\n"
        f"Squared correlation coefficient = {np.corrcoef(found, y)[0, 1] ** 2:g} (regression)\n"
    )


@pytest.mark.parametrize(
    "line",
    [
        "wm-train -w7 2 classes",
        "wm-train -s 3 targets",
        "wm-train -s 2 classes",
        "wm-linear-train -s 2 -B 1 -w7 2 classes",
        "wm-linear-train -s 4 classes",
        "wm-linear-train -s 11 -B 1 targets",
    ],
)
def test_leaving_one_out_gives_the_real_libraries_score(run, line):
    name, *flags, file = line.split()
    if "-s 2 classes" in line:
        write(file, as_text(problem((1,))[0], np.ones(90)))
    train = libsvm.svm_train if name == "wm-train" else liblinear.train
    theirs = train(*libsvm.svm_read_problem(file), " ".join([*flags, "-q -v 90 -e 1e-6"]))
    outcome = run(f"{line} -q -v 1000 -e 1e-6")
    pattern = r"Accuracy = (\S+)%" if file == "classes" else r"Mean squared error = (\S+)\nCross .* coefficient = \S+"
    assert float(re.fullmatch(f"Cross Validation {pattern}\n", outcome.out)[1]) == pytest.approx(theirs, rel=1e-4)
    assert "leave-one-out" in outcome.err
    assert sorted(os.listdir()) == ["classes", "targets"]


def test_the_search_for_c_walks_liblinears_grid(run):
    X, _ = problem((7, 3, 5))
    outcome = run("wm-linear-train -C classes")
    steps = np.array(re.findall(r"log2c= *(\S+)\trate=(\S+)\n", outcome.out), float)
    assert steps[:, 0].tolist() == list(range(int(np.floor(-np.log2(180 * (X**2).sum(axis=1).max()))), 11))
    power, rate = steps[steps[:, 1].argmax()]
    assert outcome.out.startswith("Doing parameter search with 5-fold cross validation.\n")
    assert outcome.out.endswith(f"Best C = {2**power:g}  CV accuracy = {rate:g}%\n")
    assert outcome.err == "Solver not specified. Using -s 2\n"
    assert run("wm-linear-train -C -s 0 -c 256 -v 3 classes").out.count("log2c") == 3


def test_the_search_for_c_and_p_finds_liblinears_error(run):
    write("few", as_text(*problem((), 20)))
    *_, theirs = liblinear.train(*libsvm.svm_read_problem("few"), "-q -C -s 11 -B 1 -v 20 -p 0.6 -c 0.01")
    last = run("wm-linear-train -q -C -s 11 -B 1 -v 20 -p 0.6 -c 0.01 few").out.splitlines()[-1]
    assert float(re.fullmatch(r"Best C = \S+ Best p = \S+  CV MSE = (\S+)", last)[1]) == pytest.approx(theirs, rel=0.01)


def test_scaling_prints_what_svm_scale_prints(run):
    write("train", "1 1:2 2:5 4:-1\n3 1:4 2:5 3:1\n2.5 1:3 2:5 3:0.1234567\n")
    write("test", "5 1:6 2:1 9:2\n1 4:-0.5\n")
    assert run("wm-scale -y 0 1 -s ranges train").out == "0 1:-1 3:-1 4:-1 \n1 1:1 3:1 4:1 \n0.75 3:-0.753087 4:1 \n"
    assert Path("ranges").read_text() == "y\n0 1\n1 3\nx\n-1 1\n1 2 4\n3 0 1\n4 -1 0\n"
    outcome = run("wm-scale -l 5 -u 6 -r ranges test")
    assert outcome.out == "2 1:3 3:-1 4:1 \n0 1:-3 3:-1 \n"
    assert re.findall(r"feature index (\d+)", outcome.err) == ["2", "9"]


@pytest.mark.parametrize("limits", [(-1, 1), (0, 1e-5), (0, 1e9)])
def test_scaling_agrees_with_scikit_learn(run, limits):
    X, y = problem((), 3000)
    write("data", as_text(X, y))
    write("scaled", run(f"wm-scale -l {limits[0]} -u {limits[1]} data").out)
    scaled, labels = widemargin.io.load_svmlight_file("scaled")
    np.testing.assert_allclose(scaled.toarray(), MinMaxScaler(limits).fit_transform(X), 6e-6, 1e-15 * limits[1])
    assert (labels == y).all()


@pytest.mark.parametrize("command", ["wm-train", "wm-linear-train"])
def test_the_same_data_give_the_same_model(run, command):
    text = as_text(*problem((7, 3, 5), 900))
    write("clean", text)
    write("messy", gzip.compress(("\ufeff# note\r\n" + text.replace(" ", "\t").replace("\n", " \r\n")).encode()))
    run(f"{command} --threads 1 clean")
    run(f"{command} messy --threads=3")
    assert Path("clean.model").read_text() == Path("messy.model").read_text()


@pytest.mark.parametrize("command", ["wm-", "wm-linear-"])
def test_a_long_test_file_keeps_its_order_and_scores(run, command):
    run(f"{command}train -s {'3' if command == 'wm-' else '11'} targets")
    report, once = run(f"{command}predict targets targets.model out").out, np.loadtxt("out")
    write("long", Path("targets").read_text() * 1500)
    assert run(f"{command}predict --threads 3 long targets.model out").out == report
    np.testing.assert_allclose(np.loadtxt("out"), np.tile(once, 1500), atol=1e-12)


def test_indices_are_never_guessed_and_may_be_huge(run):
    write("train", "1 0:5 2:7\n2 1:5 2:7\n3 2:7 2000000000:5\n")
    write("test", "2 1:5 2:7\n3 2:7 2000000000:5\n")
    run("wm-train -g 0.1 train")
    assert run("wm-predict test train.model out").out.startswith("Accuracy = 100%")
    assert 'line 1: "0:5" has an index below the first, 1' in run("wm-linear-train train", fails=True).err
    run("wm-train test")
    assert "index 0" in run("wm-predict train test.model out").err


def test_hashed_features_give_the_model_of_the_compact_ones(run):
    write("hashed", re.sub(r" (\d):", r" \g<1>0000:", Path("classes").read_text()))
    run("wm-linear-train -B 1 classes")
    run("wm-linear-train -B 1 hashed")
    compact, hashed = (np.loadtxt(f"{name}.model", skiprows=6) for name in ("classes", "hashed"))
    assert (hashed[[*range(9999, 50_000, 10_000), -1]] == compact).all()
    assert np.count_nonzero(hashed) == np.count_nonzero(compact)


def test_support_vectors_keep_their_digits(run):
    write("data", "1 1:1000000.01\n2 1:1000000.04\n")
    run("wm-train -g 1000 data")
    assert libsvm.svm_predict(*libsvm.svm_read_problem("data"), libsvm.svm_load_model("data.model"), "-q")[0] == [1, 2]


def test_precomputed_rows_may_be_any_of_the_samples(run):
    X, y = problem((1, 2))
    chosen = np.arange(89, 10, -3)
    write("all", as_text(np.column_stack([np.arange(1, 91), X @ X.T]), y, first=0))
    write("some", "".join(np.array(Path("all").read_text().splitlines(True))[chosen]))
    run("wm-train -t 4 -e 1e-8 some")
    run("wm-predict all some.model out")
    assert (np.loadtxt("out") == widemargin.SVC(kernel="linear", tol=1e-8).fit(X[chosen], y[chosen]).predict(X)).all()
    assert "needs kernel values up to" in run("wm-predict classes some.model out", fails=True).err


@pytest.mark.parametrize(
    ("command", "flags", "load", "predict"),
    [
        ("wm-", "-b 1", libsvm.svm_load_model, libsvm.svm_predict),
        ("wm-linear-", "-s 0", liblinear.load_model, liblinear.predict),
    ],
)
def test_a_single_label_gives_a_legal_model(run, command, flags, load, predict):
    write("data", "4 1:1\n4 2:1\n")
    assert "only one class" in run(f"{command}train {flags} data").err
    run(f"{command}predict -b 1 data data.model out")
    assert Path("out").read_text() == "labels 4\n4 1\n4 1\n"
    assert predict([0], [{1: -1}], load("data.model"), "-q")[0] == [4]
    write("data", "4 1:1\n4 1:1.1\n5 2:1\n")
    assert "= 66.6667%" in run(f"{command}train -v 3 -c 10 data").out


FAILURES = {
    "wm-train -z 1 classes out": "unknown option -z",
    "wm-train classes out -c": "missing from -c",
    "wm-train -c ten classes out": '-c needs a number, but got "ten"',
    "wm-train -c -1 classes out": "'C' parameter",
    "wm-train -s 5 classes out": "unknown svm type",
    "wm-train -t 1.5 classes out": "whole number",
    "wm-train -b 2 classes out": "0 or 1",
    "wm-train -v 1 classes out": "at least 2",
    "wm-train -w 2 classes out": "class label",
    "wm-train -w7 -2 classes out": "not negative",
    "wm-train --threads 0 classes out": "at least 1",
    "wm-train -s 1 -n 1 -w7 3 classes out": "infeasible",
    "wm-train -t 4 classes out": "0:serial_number",
    "wm-train targets out": "regression",
    "wm-train missing out": "missing: ",
    "wm-train classes missing/out": "missing/out: ",
    "wm-train empty out": "no rows",
    "wm-train bare out": "no features",
    "wm-train table out": "table, line 1: .* CSV",
    "wm-predict late kernel out": "late, line 91: ",
    "wm-predict empty kernel out": "no rows",
    "wm-predict -b 1 classes kernel out": "train it with -b 1",
    "wm-predict classes linear out": "it is LIBLINEAR's",
    "wm-predict kernel classes out": "not a model",
    "wm-linear-train wide out": "limit of 536870912",
    "wm-linear-train -s 9 classes out": "unknown solver",
    "wm-linear-train -R classes out": "-B 1",
    "wm-linear-train -s 21 -B 1 classes out": "one-class",
    "wm-linear-train -C -s 1 classes out": "only available",
    "wm-linear-train -e 0 classes out": "positive",
    "wm-linear-predict -b 1 classes linear out": "logistic",
    "wm-linear-predict classes kernel out": "it is LIBSVM's",
    "wm-scale -s out late": "late, line 91: ",
    "wm-scale -s out huge": "not finite",
    "wm-scale -l 1 -u 0 -s out classes": "inconsistent",
    "wm-scale -r out -s out classes": "simultaneously",
    "wm-scale -r kernel classes": "not a range file",
}


@pytest.mark.parametrize("line", FAILURES)
def test_a_failure_names_its_cause_and_changes_no_file(run, line):
    run("wm-train classes kernel")
    run("wm-linear-train classes linear")
    late = Path("classes").read_text() + "1 1:?\n"
    texts = {"out": "earlier", "empty": "", "bare": "1\n2\n", "table": "1,2,3\n", "huge": "1 1:1e308\n1 1:-1e308"}
    for name, text in {**texts, "late": late, "wide": "1 1:1\n2 2000000000:1\n"}.items():
        write(name, text)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = run(line, fails=True)
    assert re.search(FAILURES[line], outcome.err)
    assert (outcome.out, {path: path.read_bytes() for path in Path().iterdir()}) == ("", before)


@posix_only
def test_pipes_and_links_stay_in_place(run):
    Path("link").symlink_to("model")
    write("model", "earlier")
    subprocess.run(script("wm-train -q /dev/stdin link"), input=Path("classes").read_bytes(), check=True)
    report = run("wm-predict classes model out").out
    assert Path("link").is_symlink()
    piped = subprocess.check_output(script("wm-predict - link /dev/stdout"), input=Path("classes").read_bytes())
    assert piped.decode() == Path("out").read_text() + report
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        run("wm-predict classes model pipe")
        assert pipe.read() == Path("out").read_text()


@posix_only
def test_a_terminal_shows_a_bar_and_ctrl_c_keeps_the_old_model():
    write("model", "earlier")
    write("hard", as_text(*problem((), 20_000)))
    screen, terminal = os.openpty()
    arguments = script("wm-train -s 3 -c 1e6 -g 5 -p 0 hard model")
    with subprocess.Popen(
        arguments, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        os.close(terminal)
        shown = b""
        while b"training [" not in shown:
            shown += os.read(screen, 100)
        process.send_signal(signal.SIGINT)
    os.close(screen)
    assert (process.returncode, Path("model").read_text()) == (-signal.SIGINT, "earlier")
    assert sorted(os.listdir()) == ["classes", "hard", "model", "targets"]
