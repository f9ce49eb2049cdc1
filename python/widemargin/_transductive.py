"""Classification with unlabelled rows."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.utils import column_or_1d

from ._docstrings import documented
from ._estimator import Report
from ._inputs import Outcomes, check_features, check_weights, class_outcomes
from ._kernel import callable_kernel
from ._kernel.classifiers import KernelClassifier
from ._kernel.docstrings import ENTRIES
from ._parameters import FLOAT, NONE, RULES, Rule, one_of
from ._types import Array, ClassWeight, Data, Floats, Gamma, Kernel
from ._widemargin import Controls, KernelModel, transductive

_SHARES = Rule(
    "a dict or a list of floats",
    lambda value: (
        (isinstance(value, Mapping | list | tuple) or np.ndim(value) == 1)
        and all(map(FLOAT.accepts, value.values() if isinstance(value, Mapping) else value))
    ),
)


def _is_marked(y: Array, marker: Any) -> Array:
    """Which labels are the marker, also after NumPy has turned it into the strings' type."""
    if y.dtype.kind in "US":
        return np.asarray(y == np.array(str(marker), y.dtype.kind))
    if marker != marker:
        return np.asarray(y != y)
    return np.asarray(y.astype(object) == marker if isinstance(marker, str) else y == marker)


@documented(
    ENTRIES,
    """classes_ class_weight_ transduction_ coef_ intercept_ support_ support_vectors_ dual_coef_ objective_
    optimality_gap_ n_iter_ fit_status_""",
    C='float\nThe cost of a labelled row\'s margin error. With ``solver="cccp"``, ``inf`` gives the hard margin.',
    C_unlabeled="""float or None
        The cost of an unlabelled row's. None is `C` times the ratio of labelled to unlabelled weight, if that is below
        1, and otherwise `C`.""",
    class_prior="""{"labeled"}, dict, list of floats or None
        The classes' proportions among the unlabelled rows. "labeled" takes those of the labelled rows, and None leaves
        them free. Switching holds the chosen labels to them; CCCP holds each function's mean to that of such
        labels.""",
    unlabeled_label="object\nThe value in y that marks a row without a label, such as -1, None, NaN or a string.",
    solver="""{"auto", "switching", "cccp"}
        Label switching, with the squared hinge and the linear kernel alone; or the concave-convex procedure, with the
        hinge. "auto" is the first where it applies.""",
    plateau="float\nFor CCCP, an unlabelled row's loss is flat where ``|f|`` is below this, which is less than 1.",
    tol="float\nThe tolerance of each convex problem: as in `LinearSVC` for switching, and as in `SVC` for CCCP.",
    class_weight='dict, "balanced" or None\nA factor on the weights of each class\'s labelled rows.',
    max_iter="int\nThe most rounds of choosing labels and training on them; -1 sets no limit.",
    transduction_="ndarray of shape (n_samples,)\nEach training row's label, given or chosen.",
    coef_="ndarray of shape (1, n_features) or (n_classes, n_features)\nThe weights, for the linear kernel alone.",
    intercept_="ndarray of shape (1,) or (n_classes,)\nThe constant of each decision function.",
    support_="ndarray of shape (n_SV,)\nThe training rows that are support vectors. Switching does not keep them.",
    dual_coef_="ndarray or CSR matrix of shape (1, n_SV) or (n_classes, n_SV)\nTheir coefficients.",
    objective_="float\nThe value of the objective above, summed over the functions.",
    optimality_gap_="float\nWhat remains of `tol`'s measure in the last convex problem.",
    n_iter_="int\nThe number of rounds.",
)
class TransductiveSVC(KernelClassifier):
    """A support vector classifier whose boundary also keeps away from unlabelled rows.

    Minimises ``|w|^2 / 2 + C sum(weight * loss(y f(x)))`` over the labelled rows, plus the same sum with `C_unlabeled`
    over the others, whose labels it chooses too. That is not convex, so it ends at a local minimum. With more than two
    classes, each has a function against the rest.
    """

    _may_hold_weights = True
    _rules: ClassVar[Mapping[str, Rule]] = {
        **RULES,
        "C_unlabeled": NONE | FLOAT,
        "class_prior": NONE | one_of("labeled") | _SHARES,
        "plateau": FLOAT,
        "solver": one_of("auto", "switching", "cccp"),
        "unlabeled_label": NONE | Rule("a number or a string", np.isscalar),
    }
    decision_function_shape, break_ties, warm_start = "ovr", False, False

    def __init__(
        self,
        *,
        C: float = 1.0,
        C_unlabeled: float | None = None,
        class_prior: Literal["labeled"] | Mapping[Any, float] | Sequence[float] | None = "labeled",
        unlabeled_label: Any = -1,
        kernel: Kernel = "rbf",
        degree: int = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        solver: Literal["auto", "switching", "cccp"] = "auto",
        plateau: float = 0.0,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: bool | int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        max_time: float | None = None,
    ) -> None:
        self.C = C
        self.C_unlabeled = C_unlabeled
        self.class_prior = class_prior
        self.unlabeled_label = unlabeled_label
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.solver = solver
        self.plateau = plateau
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.max_time = max_time

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the model, and label the rows that have no label.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows, labelled or not; for a precomputed kernel, of shape (n_samples, n_samples).
        y : array-like of shape (n_samples,)
            The class labels, with `unlabeled_label` for the rows that have none.
        sample_weight : array-like of shape (n_samples,), default=None
            A row of weight k counts as k copies of itself.

        Returns
        -------
        self
        """
        if self.solver != "switching" and not (self.solver == "auto" and self.kernel == "linear" and np.inf != self.C):
            return self._fit(X, y, sample_weight)
        with self._fitting() as controls:
            if self.kernel != "linear":
                raise ValueError("solver='switching' needs kernel='linear'.")
            checked = check_features(self, X, reset=True)
            outcomes = self._outcomes(y, check_weights(sample_weight, checked.shape[0]))
            self._weights, self.transduction_, reports = transductive.fit_linear(
                self, checked, outcomes, self._prior(), controls
            )
            self.__dict__.pop("_model", None)
            self._record(reports)
            self._finish_fit(checked)
        self._warn_if_stopped_early(reports)
        return self

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        if y is None:
            return class_outcomes(self, y, weights)
        y, marker = column_or_1d(y, warn=True), self.unlabeled_label
        if weights is not None and len(weights) != len(y):
            raise ValueError(f"X has {len(weights)} samples, but y has {len(y)}.")
        is_known = ~_is_marked(y, marker)
        known = y[is_known]
        if not is_known.any():
            raise ValueError(f"y has no labelled row: all {len(y)} are unlabeled_label={marker!r}.")
        if known.dtype == object and len(set(map(type, known))) == 1:
            known = known if isinstance(known[0], str) else np.array(known.tolist())
        if marker == -1 and not is_known.all() and known.dtype.kind in "if" and (known == 1).all():
            raise ValueError(
                "y holds only -1 and +1, which is ambiguous: -1 marks an unlabelled row, and that leaves one class. "
                "If -1 is a class, set unlabeled_label to another value, such as 0, and mark unlabelled rows with that."
            )
        outcomes = class_outcomes(self, known, None if weights is None else weights[is_known])
        labels = np.full(len(y), transductive.UNLABELED, np.uint32)
        labels[is_known] = np.asarray(outcomes.labels)
        return outcomes._replace(sample_weight=weights, labels=labels)

    def _prior(self) -> str | list[float] | None:
        prior, classes = self.class_prior, self.classes_.tolist()
        if not isinstance(prior, Mapping):
            return prior if prior is None or isinstance(prior, str) else list(prior)
        if set(prior) != set(classes):
            raise ValueError(f"class_prior must have the classes {classes!r} as its keys. Got {list(prior)!r}.")
        return [prior[label] for label in classes]

    def _solve(self, samples: Any, outcomes: Outcomes, controls: Controls) -> list[Report]:
        self._model, self.transduction_, reports = transductive.fit_kernel(
            self, samples, outcomes, self._prior(), controls
        )
        self.__dict__.pop("_weights", None)
        self._record(reports)
        return reports

    def _finish_fit(self, X: Data) -> None:
        """Turn the class numbers into labels, and predict those of the unlabelled rows of weight zero."""
        is_open = self.transduction_.astype(np.uint32) == transductive.UNLABELED
        self.transduction_ = self.classes_.take(np.where(is_open, 0, self.transduction_))
        if is_open.any():
            names = self.__dict__.pop("feature_names_in_", None)
            self.transduction_[is_open] = self.predict(callable_kernel.take(X, np.flatnonzero(is_open)))
            self.__dict__.update({} if names is None else {"feature_names_in_": names})

    def _summarize(self, values: Array) -> Any:
        return values.item()

    def _sign(self) -> float:
        return 1.0

    def decision_function(self, X: Data) -> Floats:
        """Evaluate each class's function or, with two classes, one that is positive for ``classes_[1]``."""
        if "_weights" in vars(self):
            return super().decision_function(X)
        values = self._evaluate(KernelModel.values, X)
        return values.ravel() if len(self.classes_) == 2 else values
