"""Each example runs, and its result is a published one or scikit-learn's."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import svm
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import roc_auc_score, root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def example(request, monkeypatch):
    """Runs the script that the test is named after, and returns its variables."""
    monkeypatch.syspath_prepend(EXAMPLES)
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / f"{request.node.name.removeprefix('test_')}.py")))


def test_no_script_lacks_a_test():
    assert {f"test_{script.stem}" for script in EXAMPLES.glob("*.py")} - set(globals()) == {"test_data"}


def test_demo(capsys, example):
    theirs, ours = (line.split()[1] for line in capsys.readouterr().out.splitlines()[-2:])
    assert ours == theirs


def test_text_categorisation(example):
    peer = svm.LinearSVC(C=example.model.C, random_state=0).fit(example.X, example.y)
    assert example.accuracy == pytest.approx(peer.score(example.X_test, example.y_test), abs=0.002)
    assert "worst" in example.words[:8]
    assert "excellent" in example.words[-8:]
    assert np.mean(example.small.coef_ != 0) < 0.02
    assert example.small.score(example.X_test, example.y_test) > example.accuracy - 0.03


def test_handwritten_digits(example):
    linear, kernel, shifts = example.errors.values()
    peer = svm.SVC(C=10).fit(example.X, example.y)
    assert kernel == pytest.approx(1 - peer.score(example.X_test, example.y_test), abs=0.002)
    assert kernel < 0.6 * linear
    assert shifts < 0.85 * kernel


def test_satellite_pixels(example):
    assert example.accuracy == pytest.approx(0.913, abs=0.0011)  # Hsu and Lin (2002), to within two test rows
    assert example.accuracy_when_sure > 0.95
    assert example.sure.mean() > 0.5


def test_dna_sequences(example):
    """The peer gets the kernel in another way: as products of counts of each word in each place."""
    everything = example.sequences + example.test_sequences
    words = [{f"{at} {bases[at : at + k]}": 1 for k in (1, 2, 3) for at in range(61 - k)} for bases in everything]
    counts = DictVectorizer(dtype=np.float32, sparse=False).fit_transform(words)
    kernel, test_kernel = np.split(counts @ counts[: len(example.y)].T / 60, [len(example.y)])
    peer = svm.SVC(kernel="precomputed").fit(kernel, example.y)
    assert example.accuracy == pytest.approx(peer.score(test_kernel, example.y_test), abs=0.002)
    assert "|GT" in example.motifs["donor"]
    assert "AG|" in example.motifs["acceptor"]


def test_outlier_detection(example):
    peer = make_pipeline(StandardScaler(), svm.OneClassSVM(nu=example.nu)).fit(example.text)
    values = peer.decision_function(np.vstack([example.new_text, example.others]))
    assert example.area == pytest.approx(roc_auc_score(example.truth, values), abs=0.001)
    for nu, (false_alarms, found) in example.rates.items():
        assert false_alarms == pytest.approx(nu, abs=0.015)
        assert found > 0.7


def test_regression(example):
    peer = svm.SVR(epsilon=1, **example.search.best_params_).fit(example.X, example.y)
    assert example.error == pytest.approx(root_mean_squared_error(example.y_test, peer.predict(example.X_test)), 0.001)
    assert example.error < 0.95 * example.linear_error
    assert example.covered == pytest.approx(0.9, abs=0.06)
