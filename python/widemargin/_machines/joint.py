"""Classifiers that fit all classes' functions as one problem."""

from collections.abc import Sequence
from typing import Any

from .._base.functions import FunctionClassifier
from .._base.persistence import machine
from .._common.outcomes import Outcomes
from .._common.types import ClassWeight, Degree, Gamma, Jobs, Kernel, PositiveLimit, Report, Verbose
from .._widemargin import Controls, multiclass


class JointClassifier(FunctionClassifier):
    """A function for each class, of which the highest wins. Two classes have their difference as one function.

    Parameters
    ----------
    C
        The factor on the losses.
    tol
        The largest duality gap that may remain, as a share of the objective.
    max_iter
        The most blocks, passes and Newton steps, together; -1 sets no limit.

    Attributes
    ----------
    objective_ : float
        The value of the objective above.
    optimality_gap_ : float
        The duality gap that remains, as a share of the objective.
    n_iter_ : int
        The number of blocks, passes and Newton steps.
    """

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        return self._keep(*multiclass.fit_joint(self._machine(), self, samples, outcomes, controls))

    def _summarize(self, values: Sequence[Any]) -> Any:
        return values[0]


@machine
class CrammerSingerSVC(JointClassifier):
    """Crammer and Singer's multiclass support vector machine.

    Minimises ``sum_c |w_c|^2 / 2 + C sum(weight * max_c([c != y] + f_c(x) - f_y(x)))``. The paper's machine is
    ``fit_intercept=False``. For two classes it is `SVC` with twice the C.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from widemargin import CrammerSingerSVC
    >>> X, y = load_iris(return_X_y=True)
    >>> CrammerSingerSVC().fit(X, y).predict(X[::50]).tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: Verbose = False,
        max_iter: PositiveLimit = -1,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _machine(self) -> tuple[str, list[float]]:
        return "crammer_singer", [self.C]


@machine
class LeeLinWahbaSVC(JointClassifier):
    """Lee, Lin and Wahba's multicategory support vector machine, whose loss is consistent for the Bayes rule.

    Minimises ``sum_c |w_c|^2 / 2 + C sum(weight * sum_{c != y} max(0, f_c(x) + 1 / (k - 1)))`` over k functions that
    sum to zero. For two classes it is `SVC` with half the C. It needs a rich kernel: a linear one on few features
    classifies poorly.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: Verbose = False,
        max_iter: PositiveLimit = -1,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _machine(self) -> tuple[str, list[float]]:
        return "lee_lin_wahba", [self.C]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.kernel == "linear"
        return tags


@machine
class GenSVM(JointClassifier):
    """Van den Burg and Groenen's generalised multiclass support vector machine.

    It maps rows to ``W'x + t`` near the vertices of a simplex with unit edges, and minimises
    ``mean(weight * (sum_{c != y} h(f_y(x) - f_c(x))^p)^(1/p)) + alpha |W|^2``. Here ``f_c`` is the projection onto
    the vertex of class c, and h is the Huber hinge. ``class_weight="balanced"`` gives the paper's group weights.

    Parameters
    ----------
    alpha
        The factor on the penalty: the paper's lambda.
    p
        From 1, which adds up a row's errors, to 2, which takes their Euclidean length.
    kappa
        Above -1. The hinge is rounded from a margin of 1 down to ``-kappa``.
    """

    def __init__(
        self,
        *,
        alpha: float = 1e-4,
        p: float = 1.0,
        kappa: float = 0.0,
        kernel: Kernel = "linear",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: Verbose = False,
        max_iter: PositiveLimit = -1,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _machine(self) -> tuple[str, list[float]]:
        return "gen_svm", [self.alpha, self.p, self.kappa]
