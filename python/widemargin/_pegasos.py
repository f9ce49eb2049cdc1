"""Classification by stochastic sub-gradient descent."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from ._docstrings import documented
from ._estimator import Report
from ._inputs import Outcomes, check_features, check_labels, check_weights, class_outcomes, class_weights, seed_from
from ._kernel.classifiers import KernelClassifier
from ._kernel.docstrings import ENTRIES
from ._parameters import FLOAT, NONE, RULES, Rule, integer
from ._types import ClassWeight, Data, Gamma, Kernel, RandomState
from ._widemargin import Controls, fit_kernel_pegasos, fit_linear_pegasos


@documented(
    ENTRIES,
    "classes_ class_weight_ coef_ intercept_ support_ support_vectors_ n_support_ dual_coef_ n_iter_ fit_status_",
    alpha="float\nThe factor on the penalty.",
    C="float or None\nIf given, ``alpha = 1 / (C n)``, where n is the total weight; in a stream, of the first batch.",
    batch_size="int\nThe rows in one step.",
    pack_size="int\nWith a kernel, the rows that are scored together in parallel. It does not change the model.",
    average="bool\nWhether the model is an average of the iterates, weighted by their number squared, or the last.",
    max_iter="int\nThe passes over the data.",
    fit_intercept="bool\nWhether the model has an intercept. It is penalised, as the method's guarantee requires.",
    intercept_scaling="float\nThe constant feature whose weight gives the intercept.",
    random_state="int, RandomState or None\nSeeds the order of the rows. None is a fixed seed.",
    warm_start="bool\nWith the linear kernel, whether `fit` goes on from the steps already taken.",
    coef_="ndarray of shape (1, n_features) or (n_classes, n_features)\nThe weights, for the linear kernel alone.",
    intercept_="ndarray\nThe constant of each decision function.",
    support_="ndarray of shape (n_SV,)\nThe rows that ever violated the margin. Not kept for the linear kernel.",
    n_iter_="int\nThe passes that were begun.",
)
class PegasosSVC(KernelClassifier):
    """A support vector classifier trained by Pegasos.

    Minimises ``alpha |w|^2 / 2 + mean(weight * max(0, 1 - y f(x)))`` for a fixed number of passes, with no tolerance.
    With the linear kernel it fits each class against the rest, and can follow a stream through `partial_fit`. With
    another it fits each pair of classes, by P-packSVM's packed steps. Where the data fit in memory, `LinearSVC` and
    `SVC` are faster and exact.
    """

    _may_hold_weights = True
    _rules: ClassVar[Mapping[str, Rule]] = {
        **RULES,
        "C": NONE | FLOAT,
        "intercept_scaling": FLOAT,
        "max_iter": integer(1),
    }

    def __init__(
        self,
        *,
        alpha: float = 1e-4,
        C: float | None = None,
        kernel: Kernel = "linear",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        batch_size: int = 1,
        pack_size: int = 1024,
        average: bool = True,
        max_iter: int = 10,
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        class_weight: ClassWeight = None,
        decision_function_shape: Literal["ovr", "ovo"] = "ovr",
        break_ties: bool = False,
        random_state: RandomState = None,
        verbose: bool | int = 0,
        n_jobs: int | None = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self.alpha = alpha
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.batch_size = batch_size
        self.pack_size = pack_size
        self.average = average
        self.max_iter = max_iter
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.max_time = max_time
        self.warm_start = warm_start

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            A factor on each row's loss.

        Returns
        -------
        self
        """
        if self.kernel != "linear":
            return self._fit(X, y, sample_weight)
        with self._fitting() as controls:
            before, X = vars(self).get("classes_", ()), check_features(self, X, reset=True)
            outcomes = class_outcomes(self, y, check_weights(sample_weight, X.shape[0]))
            resumes = self.warm_start and np.array_equal(before, self.classes_)
            reports = self._descend(X, outcomes, self.max_iter, resumes, controls)
        self._warn_if_stopped_early(reports)
        return self

    @available_if(lambda self: self.kernel == "linear")  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Data, y: Data, classes: Data = None, sample_weight: Data = None) -> Self:
        """Take one pass over these rows, going on from the steps already taken.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        classes : array-like of shape (n_classes,), default=None
            Every label that the stream will hold. The first call needs it.
        sample_weight : array-like of shape (n_samples,), default=None

        Returns
        -------
        self
        """
        with self._fitting() as controls:
            resumes = "_stream" in vars(self)
            if self.class_weight == "balanced":
                raise ValueError("class_weight='balanced' needs all of y, so partial_fit takes a dict of weights.")
            if classes is None and not resumes:
                raise ValueError("classes must be passed on the first call to partial_fit.")
            known = self.classes_ if classes is None else check_labels(self, classes)[0]
            if resumes and not np.array_equal(known, self.classes_):
                raise ValueError(f"classes={known!r} is not the same as on the last call: {self.classes_!r}.")
            X, (present, positions) = check_features(self, X, reset=not resumes), check_labels(self, y)
            if not np.isin(present, known).all():
                raise ValueError(f"y holds labels that are not in classes: {present[~np.isin(present, known)]!r}.")
            labels = np.searchsorted(known, present).astype(np.uint32)[positions]
            self.classes_, self.class_weight_ = known, class_weights(self.class_weight, known, labels, None)
            outcomes = Outcomes(
                check_weights(sample_weight, X.shape[0]), labels=labels, class_weight=self.class_weight_
            )
            reports = self._descend(X, outcomes, 1, resumes, controls)
        self._warn_if_stopped_early(reports)
        return self

    def _descend(self, X: Data, outcomes: Outcomes, epochs: int, resumes: bool, controls: Controls) -> list[Report]:
        schedule, state = (epochs, seed_from(self.random_state)), vars(self).get("_stream") if resumes else None
        weights, self._stream, self.n_iter_, status = fit_linear_pegasos(self, schedule, X, outcomes, state, controls)
        self._weights, self.fit_status_ = weights, int(status != "converged")
        self.__dict__.pop("_model", None)
        return [(status, self.n_iter_, np.nan, np.nan)]

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        schedule = self.max_iter, seed_from(self.random_state)
        self._model, reports, _ = fit_kernel_pegasos(self, schedule, samples, outcomes, controls)
        self.n_iter_ = max(report[1] for report in reports)
        self.fit_status_ = int(any(report[0] != "converged" for report in reports))
        self.__dict__.pop("_weights", None)
        self.__dict__.pop("_stream", None)
        return reports
