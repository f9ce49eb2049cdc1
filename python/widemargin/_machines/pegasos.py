"""Classification by stochastic sub-gradient descent."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from .._base.estimator import status_of
from .._base.functions import FunctionClassifier
from .._base.persistence import machine
from .._base.probabilities import available_if
from .._common.features import check_features
from .._common.outcomes import Outcomes, check_labels, check_weights, class_weights
from .._common.parameters import seed_from
from .._common.types import (
    ClassWeight,
    Count,
    Data,
    Degree,
    Gamma,
    Jobs,
    Kernel,
    Matrix,
    RandomState,
    Report,
    ValueShape,
    Verbose,
)
from .._widemargin import Controls, fit_kernel_pegasos, fit_linear_pegasos


@machine
class PegasosSVC(FunctionClassifier):
    """A support vector classifier trained by Pegasos.

    Minimises ``alpha |w|^2 / 2 + mean(weight * max(0, 1 - y f(x)))`` for a fixed number of passes, with no tolerance.
    With the linear kernel it fits each class against the rest, and can follow a stream through `partial_fit`. With
    another it fits each pair of classes, by P-packSVM's packed steps. Where the data fit in memory, `LinearSVC` and
    `SVC` are faster and exact. A row's weight is a factor on its loss, so it gives the objective of repeated rows but
    not their steps.

    Parameters
    ----------
    alpha
        The factor on the penalty.
    C
        If given, ``alpha = 1 / (C n)``, where n is the total weight; in a stream, of the first batch.
    batch_size
        The rows in one step.
    pack_size
        With a kernel, the rows that are scored together in parallel. It does not change the model.
    average
        Whether the model is an average of the iterates, weighted by their number squared, or the last.
    max_iter
        The passes over the data.
    fit_intercept
        Whether the model has an intercept. It is penalised, as the method's guarantee requires.
    intercept_scaling
        The constant feature whose weight gives the intercept.
    random_state
        Seeds the order of the rows. None is a fixed seed.
    warm_start
        With the linear kernel, whether `fit` goes on from the steps already taken.

    Attributes
    ----------
    support_ : ndarray of shape (n_SV,)
        The rows that ever violated the margin. Not kept for the linear kernel.
    dual_coef_ : ndarray or CSR matrix of shape (n_classes - 1, n_SV)
        Their coefficients, in the layout and signs of `SVC`.
    n_iter_ : int
        The passes that were begun.

    Examples
    --------
    >>> from widemargin import PegasosSVC
    >>> model = PegasosSVC(alpha=0.1)
    >>> for _ in range(20):
    ...     model = model.partial_fit([[-1.0], [1.0]], ["no", "yes"], classes=["no", "yes"])
    >>> model.predict([[3.0]]).tolist()
    ['yes']
    """

    _lacks = ("objective_", "optimality_gap_")

    def __init__(
        self,
        *,
        alpha: float = 1e-4,
        C: float | None = None,
        kernel: Kernel = "linear",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        batch_size: Count = 1,
        pack_size: Count = 1024,
        average: bool = True,
        max_iter: Count = 10,
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        class_weight: ClassWeight = None,
        decision_function_shape: ValueShape = "ovr",
        break_ties: bool = False,
        random_state: RandomState = None,
        verbose: Verbose = 0,
        n_jobs: Jobs = None,
        max_time: float | None = None,
        warm_start: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        if self.kernel == "linear":
            return self._descend(samples, outcomes, self.max_iter, controls)
        self._forget("_stream")
        schedule = self.max_iter, seed_from(self.random_state)
        return self._keep(*fit_kernel_pegasos(self, schedule, samples, outcomes, controls)[:2])

    def _descend(self, X: Matrix, outcomes: Outcomes, epochs: int, controls: Controls) -> list[Report]:
        """Go on from `_stream`, if there is one."""
        schedule, state = (epochs, seed_from(self.random_state)), vars(self).get("_stream")
        weights, self._stream, passes, status = fit_linear_pegasos(self, schedule, X, outcomes, state, controls)
        return self._keep(weights, [(status, passes, np.nan, np.nan)])

    def _forget_start(self) -> None:
        self._forget("_stream")

    def _record(self, reports: Sequence[Report]) -> None:
        self.n_iter_, self.fit_status_ = max(report[1] for report in reports), status_of(reports)

    @available_if(lambda self: self.kernel == "linear")
    def partial_fit(self, X: Data, y: Data, classes: Data = None, sample_weight: Data = None) -> Self:
        """Take one pass over these rows, going on from the steps already taken. It needs the linear kernel.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,)
            Their labels.
        classes : array-like of shape (n_classes,), default=None
            Every label that the stream will hold. The first call needs it.
        sample_weight : array-like of shape (n_samples,), default=None
            A factor on each row's loss.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(self._train_on_batch, X, y, classes, sample_weight)

    def _train_on_batch(self, X: Data, y: Data, classes: Data, sample_weight: Data, controls: Controls) -> list[Report]:
        resumes = "_stream" in vars(self)
        if self.class_weight == "balanced":
            raise ValueError("class_weight='balanced' needs all of y, so partial_fit takes a dict of weights.")
        if classes is None and not resumes:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        known = self.classes_ if classes is None else check_labels(self, classes)[0]
        if resumes and not np.array_equal(known, self.classes_):
            raise ValueError(f"classes={known!r} is not the same as on the last call: {self.classes_!r}.")
        X, (present, positions) = check_features(self, X, reset=not resumes), check_labels(self, y)
        if unknown := set(present.tolist()).difference(known.tolist()):
            raise ValueError(f"y holds labels that are not in classes: {sorted(unknown)!r}.")
        labels = known.searchsorted(present).astype(np.uint32)[positions]
        self.classes_, self.class_weight_ = known, class_weights(self.class_weight, known, labels, None)
        self._record_source(X.shape, not isinstance(X, np.ndarray))
        outcomes = Outcomes(check_weights(sample_weight, X.shape[0]), labels=labels, class_weight=self.class_weight_)
        return self._descend(X, outcomes, 1, controls)
