"""Models exchanged with the real LIBSVM and LIBLINEAR, both ways, from the commands and from Python."""

import ctypes
import io
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from liblinear import liblinearutil as liblinear
from libsvm import svm
from libsvm import svmutil as libsvm
from sklearn.base import clone, is_classifier

import widemargin
from commands import as_text, problem, write
from widemargin import SVC, SVDD, SVR, LinearOneClassSVM, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM
from widemargin.io import dump_liblinear_model, dump_libsvm_model, load_liblinear_model, load_libsvm_model

pytestmark = pytest.mark.usefixtures("_serial_libsvm", "_seeded_c_library")

ORDERS = [(-1, 1), (0, 1), (5, 2), (7, 3, 5, -4)]
KERNELS = ["-t 0", "-t 1 -d 2 -r 1", "-t 2 -g 0.5", "-t 3 -g 0.02 -r -0.1", "-t 4"]
KERNEL_CASES = [
    *((f"-s {kind} -b {b} -n 0.3", labels) for kind in (0, 1) for b in (0, 1) for labels in ORDERS),
    *((f"-s {kind} -b {b} -c 2 -p 0.2", ()) for kind in (2, 3, 4) for b in (0, 1)),
    *((f"-s {kind} {kernel}", ORDERS[-1] if kind == 0 else ()) for kind in (0, 2, 3) for kernel in KERNELS),
    ("-b 1", (1, 2, 3)),
    ("-w7 3 -w-4 0.5 -w7 0.7 -h 0 -m 1", ORDERS[-1]),
]
LINEAR_CASES = [
    *(
        (f"-s {solver} -B {bias} -c 0.2", labels)
        for solver in range(8)
        for bias, labels in zip((-1, 0.5), ORDERS[1::2], strict=True)
    ),
    *((f"-s {solver} -B -1", labels) for solver in (0, 4) for labels in (ORDERS[0], *ORDERS[2:])),
    *((f"-s {solver} -B {bias} -p 0.3 -c 0.05", ()) for solver in (11, 12, 13) for bias in (-1, 0, 2)),
    ("-s 0 -B 1 -R -w5 3", ORDERS[2]),
    ("-s 2 -w7 3 -w-4 0.5", ORDERS[-1]),
    ("-s 21 -n 0.2", ()),
]


def rows_of(X):
    return [dict(enumerate(row, 1)) for row in X.tolist()]


class Files:
    """A training file and a test file, which has an empty row, a far one, and a feature that training lacks."""

    def __init__(self, flags, labels):
        (X, self.y), (self.X, self.test_y) = problem(labels), problem(labels, 300, seed=1)
        if flags.startswith(("-s 21", "-s 2 -t")):  # these part the rows from the origin
            X, self.X = X + 1, self.X + 1
        self.X = np.column_stack([self.X, np.arange(300) % 2 / 2])
        self.X[0], self.X[1, 0], self.first = 0, 90, 1
        self.train, self.test = rows_of(X), rows_of(self.X)
        if "-t 4" in flags:
            X, self.X = (X @ X.T + 0.5) ** 2 / 30, (self.X[:, :5] @ X.T + 0.5) ** 2 / 30
            self.train, self.test = ([{0: n} | row for n, row in enumerate(rows_of(K), 1)] for K in (X, self.X))
        for name, rows, y in (("train", self.train, self.y), ("test", self.test, self.test_y)):
            write(name, as_text(np.array([list(row.values()) for row in rows]), y, first=min(rows[0])))


def real_values(model, rows):
    """LIBSVM's predictions and values. Its Python wrapper overruns an array for a multi-class nu-SVC."""
    values, found = (ctypes.c_double * (model.nr_class * (model.nr_class - 1) // 2))(), []
    for row in rows:
        nodes, _ = svm.gen_svm_nodearray(row, isKernel=0 in row)
        found.append([svm.libsvm.svm_predict_values(model, nodes, values), *values])
    return np.array(found)[:, 0], np.array(found)[:, 1:]


def read_output(has_heading):
    table = np.loadtxt("out", skiprows=int(has_heading), ndmin=2)
    return table[:, 0], table[:, 1:]


def numbers_after(word, text):
    return np.array(re.findall(rf"(?<!\w){word} = (\S+?),?\s", text), float)


@pytest.mark.parametrize(("flags", "labels"), KERNEL_CASES, ids=str)
def test_kernel_models_go_both_ways(run, flags, labels):
    files, has_probabilities = Files(flags, labels), "-b 1" in flags
    data = libsvm.svm_problem(files.y, files.train, isKernel="-t 4" in flags)
    libsvm.svm_save_model("theirs", libsvm.svm_train(data, f"-q -e 1e-7 {flags}"))
    run(f"wm-train -e 1e-7 {flags} train ours")
    values = []
    for name in ("theirs", "ours"):
        real = libsvm.svm_load_model(name)
        predictions, decisions = real_values(real, files.test)
        values.append(np.array(decisions)[2:])
        run(f"wm-predict test {name} out")
        np.testing.assert_allclose(read_output(False)[0], predictions, atol=1e-9)
        estimator = pickle.loads(pickle.dumps(load_libsvm_model(name, n_features=files.X.shape[1])))
        np.testing.assert_allclose(estimator.predict(files.X), predictions, atol=1e-9)
        dump_libsvm_model(estimator, "again")
        again = real_values(libsvm.svm_load_model("again"), files.test)[0]
        np.testing.assert_allclose(again, predictions, atol=1e-9)
        if not has_probabilities:
            continue
        predictions, _, probabilities = libsvm.svm_predict(files.test_y, files.test, real, "-q -b 1")
        report = run(f"wm-predict -b 1 test {name} out").out
        if "-s 3" in flags or "-s 4" in flags:
            assert f"sigma={real.get_svr_probability():g}\n" in report
            assert estimator.noise_scale_ == libsvm.svm_load_model("again").get_svr_probability()
            continue
        heading = f"labels {' '.join(map(str, real.get_labels()))}" if labels else "label normal outlier"
        assert Path("out").read_text().splitlines()[0] == heading
        np.testing.assert_array_equal(read_output(True)[0], predictions)
        np.testing.assert_allclose(read_output(True)[1], probabilities, rtol=1e-5)
        by_label = np.array(probabilities)[:, np.argsort(real.get_labels() if labels else [1, -1])]
        np.testing.assert_allclose(estimator.predict_proba(files.X), by_label, atol=2e-7)
    headers = [Path(name).read_text().split("\nSV\n")[0].splitlines() for name in ("theirs", "ours")]
    assert [line.split()[0] for line in headers[0]] == [line.split()[0] for line in headers[1]]
    assert not labels or libsvm.svm_load_model("theirs").get_labels() == real.get_labels()
    if not (has_probabilities and labels):  # calibration moves our boundary to where the odds are even
        np.testing.assert_allclose(values[1], values[0], atol=1e-3)


@pytest.mark.parametrize("flags", ["-s 0 -c 2", "-s 0 -w7 2", "-s 1 -n 0.3", "-s 2", "-s 3 -c 2", "-s 4"])
def test_training_reports_what_libsvm_reports(run, flags):
    files, printed = Files(flags, ORDERS[-1] if flags[3] in "01" else ()), []
    parameters = libsvm.svm_parameter(f"-e 1e-8 {flags}")
    parameters.print_func = type(parameters.print_func)(lambda text: printed.append(text.decode()))
    libsvm.svm_train(libsvm.svm_problem(files.y, files.train), parameters)
    ours, theirs = run(f"wm-train -e 1e-8 {flags} train").out, "".join(printed)
    assert len(numbers_after("obj", theirs)) > 0
    for word in ("nu", "C", "epsilon", "obj", "rho", "nSV", "nBSV", "Total nSV"):
        np.testing.assert_allclose(numbers_after(word, ours), numbers_after(word, theirs), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("flags", "labels"), LINEAR_CASES, ids=str)
def test_linear_models_go_both_ways(run, flags, labels):
    files = Files(flags, labels)
    parameters, printed = liblinear.parameter(f"-e 1e-7 {flags}"), []
    parameters.print_func = type(parameters.print_func)(lambda text: printed.append(text.decode()))
    for _ in range(20):  # in an unlucky order of the rows, a dual solver gives up
        printed.clear()
        liblinear.save_model("theirs", liblinear.train(liblinear.problem(files.y, files.train), parameters))
        if "WARNING" not in "".join(printed):
            break
    report = run(f"wm-linear-train -e 1e-9 {flags} train ours").out
    if "Objective" in "".join(printed):  # the primal Newton solvers print their steps instead
        objectives = (numbers_after("Objective value", text) for text in (report, "".join(printed)))
        np.testing.assert_allclose(*objectives, rtol=1e-3)
    values = []
    for name in ("theirs", "ours"):
        real = liblinear.load_model(name)
        predictions, _, decisions = liblinear.predict(files.test_y, files.test, real, "-q")
        values.append(np.array(decisions)[2:])
        run(f"wm-linear-predict test {name} out")
        np.testing.assert_allclose(read_output(False)[0], predictions, atol=1e-9)
        estimator = pickle.loads(pickle.dumps(load_liblinear_model(name)))
        np.testing.assert_allclose(estimator.predict(files.X[:, :5]), predictions, atol=1e-9)
        dump_liblinear_model(estimator, "again")
        again = liblinear.predict(files.test_y, files.test, liblinear.load_model("again"), "-q")[0]
        np.testing.assert_allclose(again, predictions, atol=1e-9)
        if real.is_probability_model():
            run(f"wm-linear-predict -b 1 test {name} out")
            assert Path("out").read_text().startswith(f"labels {' '.join(map(str, real.get_labels()))}\n")
            probabilities = liblinear.predict(files.test_y, files.test, real, "-q -b 1")[2]
            np.testing.assert_allclose(read_output(True)[1], probabilities, rtol=1e-5, atol=1e-12)
            by_label = np.array(probabilities)[:, np.argsort(real.get_labels())]
            np.testing.assert_allclose(estimator.predict_proba(files.X[:, :5]), by_label, atol=1e-12)
    headers = [re.split("\n(?:w|rho)", Path(name).read_text())[0] for name in ("theirs", "ours")]
    assert headers[0] == headers[1]
    np.testing.assert_allclose(values[1], values[0], atol=1e-3 * abs(values[0]).max())


ESTIMATORS = [
    *(SVC(), SVC(kernel="linear", probability=True), SVC(kernel="poly"), NuSVC(nu=0.3), OneClassSVM(), SVR(), NuSVR()),
    *(LinearSVC(), LinearSVC(multi_class="crammer_singer"), LinearSVC("l1", "hinge"), LinearSVC(loss="squared")),
    *(LinearSVR(), LinearSVR(loss="squared", fit_intercept=False), LinearOneClassSVM()),
]


@pytest.mark.parametrize("labels", ORDERS[2:], ids=str)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_the_real_libraries_read_our_estimators(tmp_path, estimator, labels):
    (X, y), (new, _), path = (
        problem(labels if is_classifier(estimator) else ()),
        problem((), 200, 1),
        tmp_path / "model",
    )
    X, new = (np.column_stack([rows + 1, np.zeros(len(rows))]) for rows in (X, new))
    estimator = clone(estimator).fit(X, y)
    if hasattr(estimator, "kernel"):
        dump_libsvm_model(estimator, path)
        real = libsvm.svm_load_model(str(path))
        if hasattr(estimator, "predict_proba"):
            # LIBSVM stops its coupling early, which can turn a near tie.
            new = new[np.diff(np.sort(estimator.predict_proba(new)))[:, -1] > 0.02]
            theirs, _, probabilities = libsvm.svm_predict([], rows_of(new), real, "-q -b 1")
            np.testing.assert_allclose(probabilities, estimator.predict_proba(new), atol=0.01)
        else:
            theirs = real_values(real, rows_of(new))[0]
        loaded = load_libsvm_model(path)
    else:
        dump_liblinear_model(estimator, path)
        theirs = liblinear.predict([0] * 200, rows_of(new), liblinear.load_model(str(path)), "-q")[0]
        loaded = load_liblinear_model(path)
    np.testing.assert_allclose(theirs, estimator.predict(new), atol=1e-9)
    assert (type(loaded), loaded.n_features_in_) == (type(estimator), 6)


def test_tied_votes_go_to_the_earliest_label_even_after_saving(tmp_path):
    cycle = b"svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 0\nrho -1 1 -1\nlabel 7 3 5\nnr_sv 0 0 0\nSV\n"
    model = load_libsvm_model(io.BytesIO(cycle))
    model.save(tmp_path / "saved")
    assert model.classes_.tolist() == [3, 5, 7]
    assert model.predict([[1.0]]) == widemargin.load(tmp_path / "saved").predict([[1.0]]) == 7
    assert not hasattr(model.fit(*problem((1, 2, 3))), "_tie_order")


def test_a_zero_based_model_says_so():
    (X, y), file = problem((1, 2)), io.BytesIO()
    model = SVC().fit(X, y)
    dump_libsvm_model(model, file, zero_based=True)
    loaded = load_libsvm_model(io.BytesIO(file.getvalue()), zero_based=True)
    np.testing.assert_allclose(loaded.decision_function(X), model.decision_function(X), atol=1e-12)
    with pytest.raises(ValueError, match="zero_based=True"):
        load_libsvm_model(io.BytesIO(file.getvalue()))
    with pytest.raises(ValueError, match="uses 5 features"):
        load_libsvm_model(io.BytesIO(file.getvalue()), zero_based=True, n_features=4)


@pytest.mark.parametrize(
    ("estimator", "dump", "load"),
    [(SVC(), dump_libsvm_model, load_libsvm_model), (LinearSVC(), dump_liblinear_model, load_liblinear_model)],
)
def test_a_model_cut_anywhere_is_refused(estimator, dump, load):
    file = io.BytesIO()
    dump(clone(estimator).fit(*problem((1, 2, 3), 6)), file)
    for size in range(len(file.getvalue())):
        with pytest.raises(ValueError, match="the file"):
            load(io.BytesIO(file.getvalue()[:size]))


@pytest.mark.parametrize(
    ("estimator", "labels", "dump", "message"),
    [
        (SVC(), ("a", "b"), dump_libsvm_model, "integer labels"),
        (LinearSVC(), (1, 2**31), dump_liblinear_model, "integer labels"),
        (SVC(kernel="laplacian"), (1, 2), dump_libsvm_model, "only linear, poly"),
        (SVC(kernel=lambda A, B: A @ B.T), (1, 2), dump_libsvm_model, "callable"),
        (SVC(break_ties=True), (1, 2, 3), dump_libsvm_model, "break_ties"),
        (SVC(multi_class="ovr"), (1, 2, 3), dump_libsvm_model, "one-vs-one vote"),
        (SVC(multi_class="dag"), (1, 2, 3), dump_libsvm_model, "one-vs-one vote"),
        (SVDD(), (1, 2), dump_libsvm_model, "Got SVDD"),
        (SVC(), (1, 2), dump_liblinear_model, "Got SVC"),
    ],
)
def test_what_the_files_cannot_hold_is_refused(tmp_path, estimator, labels, dump, message):
    with pytest.raises((TypeError, ValueError), match=message):
        dump(clone(estimator).fit(*problem(labels)), tmp_path / "model")
    assert not list(tmp_path.iterdir())
