"""A pytest plugin that runs scikit-learn's SVM tests on our classes.

pytest -p sklearn_swap --pyargs sklearn.svm.tests
"""

import pytest
import sklearn.svm
import sklearn.svm._bounds

import widemargin

# The tests that do not pass unchanged, by reason. docs/migration.md explains the deliberate differences.
EXPECTED_FAILURES = {
    "a private name": ["test_tweak_params", "test_svc_raises_error_internal_representation"],
    "LIBSVM's or LIBLINEAR's wording, or iteration counts": [
        "test_libsvm_convergence_warnings",
        "test_linear_svm_convergence_warnings",
        "test_svc_nonfinite_params",
        "test_timeout",
    ],
    "relies on LIBSVM's rounding error in an intercept that is exactly zero": ["test_svc_ovr_tie_breaking"],
    "deliberate: the intercept is not penalised by default": [
        "test_dense_liblinear_intercept_handling",
        "test_sparse_liblinear_intercept_handling",
    ],
    "deliberate: every loss goes with every penalty": ["test_linearsvc_parameters"],
    "deliberate: a model fitted on dense rows predicts sparse ones": ["test_bad_input"],
    "deliberate: a callable kernel gets blocks, and its shape is checked in fit": [
        "test_custom_kernel_not_array_input",
        "test_svr_errors",
    ],
    "deliberate: probability=True moves the intercepts, so two kernels' agree only within tol": [
        "test_svc_clone_with_callable_kernel"
    ],
    "deliberate: probability=True is not deprecated, and has no probA_ or probB_": [
        "test_probability_raises_futurewarning",
        "test_svc_nusvc_probA_probB_deprecated",
    ],
}


def pytest_configure():
    for name in ("SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM", "LinearSVC", "LinearSVR", "l1_min_c"):
        setattr(sklearn.svm, name, getattr(widemargin, name))
    sklearn.svm._bounds.l1_min_c = widemargin.l1_min_c


def pytest_collection_modifyitems(items):
    reasons = {name: reason for reason, names in EXPECTED_FAILURES.items() for name in names}
    for item in items:
        if "negative" in item.name and "weight" in item.name:
            item.add_marker(pytest.mark.skip(reason="negative weights are refused"))
        elif item.originalname in reasons:
            item.add_marker(pytest.mark.xfail(reason=reasons[item.originalname], strict=False))
