"""Classifiers that fit all classes' functions as one problem."""

from collections.abc import Mapping
from typing import Any, ClassVar

from ._docstrings import documented
from ._estimator import Report
from ._inputs import Outcomes
from ._kernel.classifiers import KernelClassifier
from ._kernel.docstrings import COMMON_ATTRIBUTES, FUNCTION_ENTRIES
from ._kernel.several import FUNCTION_RULES
from ._parameters import FLOAT, Rule
from ._types import Array, ClassWeight, Gamma, Kernel
from ._widemargin import Controls, multiclass

_ATTRIBUTES = f"classes_ class_weight_ {COMMON_ATTRIBUTES}"
_ENTRIES = FUNCTION_ENTRIES | {
    "C": "float\nThe factor on the losses.",
    "tol": "float\nThe largest duality gap that may remain, as a share of the objective.",
    "max_iter": "int\nThe most blocks, passes and Newton steps, together; -1 sets no limit.",
    "objective_": "float\nThe value of the objective above.",
    "optimality_gap_": "float\nThe duality gap that remains, as a share of the objective.",
    "n_iter_": "int\nThe number of blocks, passes and Newton steps.",
}


class JointClassifier(KernelClassifier):
    """A function for each class, of which the highest wins. Two classes have their difference as one function."""

    _may_hold_weights = True
    _rules: ClassVar[Mapping[str, Rule]] = {**FUNCTION_RULES, "kappa": FLOAT, "p": FLOAT}

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        return self._keep(*multiclass.fit_joint(self._machine(), self, samples, outcomes, controls))

    def _summarize(self, values: Array) -> Any:
        return values.item()


@documented(_ENTRIES, _ATTRIBUTES)
class CrammerSingerSVC(JointClassifier):
    """Crammer and Singer's multiclass support vector machine.

    Minimises ``sum_c |w_c|^2 / 2 + C sum(weight * max_c([c != y] + f_c(x) - f_y(x)))``. The paper's machine is
    ``fit_intercept=False``. For two classes it is `SVC` with twice the C.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.max_time = max_time

    def _machine(self) -> tuple[str, list[float]]:
        return "crammer_singer", [self.C]


@documented(_ENTRIES, _ATTRIBUTES)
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
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.max_time = max_time

    def _machine(self) -> tuple[str, list[float]]:
        return "lee_lin_wahba", [self.C]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = self.kernel == "linear"
        return tags


@documented(
    _ENTRIES,
    _ATTRIBUTES,
    alpha="float\nThe factor on the penalty: the paper's lambda.",
    p="float\nFrom 1, which adds up a row's errors, to 2, which takes their Euclidean length.",
    kappa="float\nAbove -1. The hinge is rounded from a margin of 1 down to ``-kappa``.",
)
class GenSVM(JointClassifier):
    """Van den Burg and Groenen's generalised multiclass support vector machine.

    It maps rows to ``W'x + t`` near the vertices of a simplex with unit edges, and minimises
    ``mean(weight * (sum_{c != y} h(f_y(x) - f_c(x))^p)^(1/p)) + alpha |W|^2``. Here ``f_c`` is the projection onto
    the vertex of class c, and h is the Huber hinge. ``class_weight="balanced"`` gives the paper's group weights.
    """

    def __init__(
        self,
        *,
        alpha: float = 1e-4,
        p: float = 1.0,
        kappa: float = 0.0,
        kernel: Kernel = "linear",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self.alpha = alpha
        self.p = p
        self.kappa = kappa
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.max_time = max_time

    def _machine(self) -> tuple[str, list[float]]:
        return "gen_svm", [self.alpha, self.p, self.kappa]
