"""Virtual support vectors, against scikit-learn on a set that is written out."""

from functools import partial

import numpy as np
import pytest
import sklearn.svm
from scipy import ndimage, sparse

from samples import noisy, problem_for
from widemargin import SVC, VirtualSVC


def shifted(X, shape, offset, background):
    mode = {"mode": "nearest"} if background is None else {"mode": "constant", "cval": background}
    return ndimage.shift(X.reshape(-1, *shape), (0, *offset, 0)[: len(shape) + 1], order=0, **mode).reshape(X.shape)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("shape", "background", "diagonals"), [((3, 4), None, False), ((4, 3), 0, True), ((3, 2, 2), -1.0, False)]
)
def test_the_second_fit_is_on_the_support_vectors_and_their_copies(shape, background, diagonals, container):
    X, y = problem_for(SVC(), rows=60, features=12, classes=3)
    weights, options = (
        np.resize([1, 2, 0.5], 60),
        {"C": 3, "gamma": 0.02, "tol": 1e-8, "decision_function_shape": "ovo"},
    )
    offsets = [(a, b) for a in (-1, 0, 1) for b in (-1, 0, 1) if (a or b) and (diagonals or not a * b)]
    transforms = [np.negative, *(partial(shifted, shape=shape, offset=at, background=background) for at in offsets)]
    rows = sklearn.svm.SVC(**options).fit(X, y, weights).support_
    copies = np.concatenate([X[rows], *(transform(X[rows]) for transform in transforms)])
    expected = sklearn.svm.SVC(**options).fit(copies, *(np.resize(part[rows], len(copies)) for part in (y, weights)))

    model = VirtualSVC([lambda X: -X], image_shape=shape, background=background, diagonal_shifts=diagonals, **options)
    model.fit(container(X), y, weights)
    np.testing.assert_allclose(model.decision_function(X), expected.decision_function(X), atol=1e-4)
    assert model.n_virtual_ == len(copies) - len(rows)
    made = [
        [*transforms, np.copy][number](X[[row]])[0]
        for row, number in zip(model.support_, model.support_transforms_, strict=True)
    ]
    np.testing.assert_array_equal(sparse.csr_array(model.support_vectors_).toarray(), made)


def test_the_identity_changes_nothing():
    X, y = noisy(80, 3)
    model = VirtualSVC([lambda X: X], class_weight="balanced").fit(X, y)
    np.testing.assert_array_equal(
        model.decision_function(X), SVC(class_weight="balanced").fit(X, y).decision_function(X)
    )


def test_a_group_of_transforms_gives_an_invariant_function():
    X, y = noisy(80, 4)
    model = VirtualSVC([partial(np.roll, shift=step, axis=1) for step in (1, 2, 3)], tol=1e-9).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), model.decision_function(np.roll(X, 1, axis=1)), atol=1e-6)


def test_a_transform_may_work_in_place():
    X, y = noisy(40, 3)
    expected = VirtualSVC([np.negative]).fit(X, y).decision_function(X)
    model = VirtualSVC([lambda X: np.negative(X, out=X)]).fit(X, y)
    np.testing.assert_array_equal(model.decision_function(X), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"image_shape": (3, 3)}, "9 values, but X has 4 features"),
        ({"image_shape": (2, 2), "max_shift": 2}, "out of its frame"),
        ({"transforms": [lambda X: X[:, :2]]}, r"transforms\[0\] was given shape"),
        ({"transforms": [lambda X: X * np.nan]}, r"transforms\[0\] contains NaN"),
        ({"transforms": np.negative}, "a list of functions"),
        ({"kernel": "precomputed"}, "'kernel' parameter"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(ValueError, match=message):
        VirtualSVC(**options).fit(*noisy(20, 4))
