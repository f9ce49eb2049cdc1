"""`save`, `load` and pickle. tests/models holds files of every format version, which must always load."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import widemargin
from processes import python
from samples import (
    ESTIMATORS,
    SPECIAL_MACHINES,
    WHOLE_ROWS,
    WITH_SEVERAL_FUNCTIONS,
    fit_special,
    noisy,
    output,
    problem_for,
    reloaded,
    several_functions,
)
from widemargin import SVC, SVDD, LinearSVC, PegasosSVC, TransductiveSVC, _widemargin

KEPT = Path(__file__).parent / "models"
MODELS = [
    *(machine() for machine in ESTIMATORS),
    SVC(probability=True, class_weight={0: 2.5}, C=np.float32(2), random_state=np.random.RandomState(1)),
    SVC(C=np.inf, kernel="laplacian"),
    LinearSVC(fit_intercept=False),
    PegasosSVC(kernel="poly"),
]


def assert_reloads(model, X, folder):
    for twin in reloaded(model, folder):
        assert (type(twin), vars(twin).keys()) == (type(model), vars(model).keys())
        assert list(map(type, twin.get_params().values())) == list(map(type, model.get_params().values()))
        np.testing.assert_array_equal(output(twin, X), output(model, X), strict=True)
        np.testing.assert_array_equal(twin.predict(X), model.predict(X), strict=True)


@pytest.mark.parametrize(
    "container", [np.asarray, np.float32, sparse.csr_array, lambda X: pd.DataFrame(X, columns=["a", "ü", "c", "d"])]
)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_reloaded_model_is_the_same(model, container, tmp_path):
    X, y = problem_for(model, classes=3)
    assert_reloads(clone(model).fit(container(X), y), container(X), tmp_path)


@pytest.mark.parametrize("model", WITH_SEVERAL_FUNCTIONS, ids=str)
def test_several_functions_reload(model, tmp_path):
    assert_reloads(clone(model).fit(*several_functions(model)), noisy(50, 4, seed=7)[0], tmp_path)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("model", SPECIAL_MACHINES, ids=str)
def test_special_machines_reload(model, container, tmp_path):
    assert_reloads(fit_special(clone(model), container(WHOLE_ROWS)), container(WHOLE_ROWS), tmp_path)


@pytest.mark.parametrize(
    "labels", [["=1+1", 'a "b"\n'], np.array(["x", "ÿ"], object), [False, True], np.array([3, 200], np.uint8)]
)
def test_labels_keep_their_type(labels, tmp_path):
    X, y = noisy(30, 2)
    model = SVC().fit(X, np.asarray(labels)[y * 1])
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(widemargin.load(tmp_path / "model").classes_, model.classes_, strict=True)


def linear(A, B):
    return A @ B.T


def test_a_callable_kernel_pickles_but_is_not_data(tmp_path):
    X, y = noisy(30, 2)
    for model in (SVC(kernel=linear).fit(X, y), SVDD(kernel=linear).fit(X)):
        np.testing.assert_array_equal(output(pickle.loads(pickle.dumps(model)), X), output(model, X))
        with pytest.raises(ValueError, match="pickle"):
            model.save(tmp_path / "model")
    assert not any(tmp_path.iterdir())


def test_a_failed_save_leaves_the_old_file(tmp_path):
    model, path = SVC().fit(*noisy(300, 20)), tmp_path / "model"
    path.write_bytes(b"old")
    with pytest.raises(NotFittedError):
        SVC().save(path)
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path / "missing" / "model")
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            model.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("path", sorted(KEPT.glob("*.wm")), ids=lambda path: path.name)
def test_files_of_every_version_load(path):
    X, expected = noisy(5, 4, seed=9)[0], np.loadtxt(path.with_suffix(".txt"))
    np.testing.assert_allclose(output(widemargin.load(path), X), expected, rtol=1e-10, atol=1e-12)


def test_pickles_that_name_former_modules_load():
    """In a new process, where nothing has imported the package yet."""
    code = f"""
import pickle, numpy as np
X = np.random.RandomState(9).randn(5, 4)
for model, expected in pickle.loads(open({str(KEPT / "pickles" / "v2-estimators.pickle")!r}, "rb").read()):
    np.testing.assert_allclose(getattr(model, "decision_function", model.predict)(X), expected, 1e-10, 1e-12)
    print(type(model).__name__)
"""
    assert len(set(python(code))) == 21


def test_a_refit_without_the_callable_kernel_can_be_saved(tmp_path):
    X, y = noisy(30, 2)
    for model in (PegasosSVC(kernel=linear), TransductiveSVC(kernel=linear)):
        assert_reloads(model.fit(X, y).set_params(kernel="linear").fit(X, y), X, tmp_path)


def test_foreign_cut_and_newer_files_are_explained(tmp_path):
    path, whole = tmp_path / "model", (KEPT / "v1-SVC.wm").read_bytes()
    for data, message in [
        (b"", "not a widemargin model"),
        (b"svm_type c_svc\nkernel_type rbf\n", "not a widemargin model"),
        (whole[:-1], "damaged"),
        (whole[:-1] + bytes([whole[-1] ^ 1]), "checksum"),
        (whole.replace(rb"version\":1", rb"version\":9"), "version 9.*upgrade"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=message):
            widemargin.load(path)


def mutated(data, random):
    data, start = bytearray(data), random.randint(len(data))
    end = start + random.choice([0, 1, 1, 1, 8, 1000])
    data[start:end] = random.choice([random.bytes(1), b"9" * random.randint(12), b"\xff" * 8, b"", b'"', b"[" * 2000])
    return bytes(data)


def test_ten_thousand_mutations_are_refused_or_harmless(tmp_path):
    random, path, X = np.random.RandomState(0), tmp_path / "model", noisy(5, 4)[0]
    files = [(file.read_bytes(), output(widemargin.load(file), X)) for file in sorted(KEPT.glob("*.wm"))]
    for trial in range(10_000):
        data, expected = files[trial % len(files)]
        path.write_bytes(mutated(data, random))
        try:
            model = widemargin.load(path)
        except ValueError:
            continue
        np.testing.assert_array_equal(output(model, X), expected)


def test_a_damaged_estimator_under_a_good_checksum_is_a_value_error(tmp_path):
    random, path, refused = np.random.RandomState(0), tmp_path / "model", 0
    (coef, intercept), text, blocks = _widemargin.decode_model((KEPT / "v1-LinearSVC.wm").read_bytes())
    model = coef.ravel(), intercept
    for _ in range(1000):
        path.write_bytes(
            _widemargin.encode_model(model, mutated(text.encode(), random).decode(errors="replace"), blocks)
        )
        try:
            widemargin.load(path)
        except ValueError:
            refused += 1
    assert refused > 300


def test_saving_through_a_link_keeps_the_link(tmp_path):
    (tmp_path / "real.wm").touch()
    (tmp_path / "link.wm").symlink_to("real.wm")
    widemargin.SVC().fit([[0], [1]], [0, 1]).save(tmp_path / "link.wm")
    assert (tmp_path / "link.wm").is_symlink()
    assert widemargin.load(tmp_path / "real.wm").predict([[2]]) == 1
