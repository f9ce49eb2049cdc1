"""scikit-learn's estimator checks, on every estimator."""

import pytest
from sklearn.utils.estimator_checks import estimator_checks_generator

from samples import ESTIMATORS, EVERY_CLASS, FUNCTION_MACHINES, SPECIAL_MACHINES, with_known_options
from widemargin import SVC, LinearSVC, LinearSVR, NuSVC, PegasosSVC
from widemargin.preprocessing import DecimalScaler

WEIGHT_CHECKS = ["check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"]


def inapplicable_checks(model):
    if isinstance(model, PegasosSVC):
        return dict.fromkeys(WEIGHT_CHECKS, "a stochastic solver visits repeated rows in a different order")
    if getattr(model, "probability", False):
        return dict.fromkeys(WEIGHT_CHECKS, "repeated rows fall into different folds, and a weighted row into one")
    if isinstance(model, NuSVC):
        uneven = ["check_class_weight_classifiers", *(WEIGHT_CHECKS if model.nu == 0.5 else [])]
        return dict.fromkeys(uneven, "the check's weights make the classes too uneven for this nu")
    return {}


def stretched(X):
    return X * 1.001


MODELS = [
    *(machine() for machine in ESTIMATORS),
    *FUNCTION_MACHINES,
    *SPECIAL_MACHINES,
    DecimalScaler(),
    SVC(multi_class="ecoc"),
    SVC(kernel="linear"),
    SVC(probability=True),
    NuSVC(nu=0.3),
    LinearSVC(loss="hinge"),
    LinearSVC(penalty="l1"),
    LinearSVC(multi_class="crammer_singer"),
    LinearSVR(loss="squared_epsilon_insensitive"),
    PegasosSVC(kernel="rbf", C=1.0),
]


def cases(model):
    # The checks use -1 as a class, and any number of features.
    model = with_known_options(model, tol=1e-12, unlabeled_label=-9, image_shape=None, transforms=[stretched])
    return estimator_checks_generator(model, expected_failed_checks=inapplicable_checks(model), mark="xfail")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "check"),
    [case for model in MODELS for case in cases(model)],
    ids=lambda value: getattr(value, "func", type(value)).__name__,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_no_estimator_escapes_the_checks():
    assert set(EVERY_CLASS) <= set(map(type, MODELS))
