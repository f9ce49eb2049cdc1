"""Classification with unlabelled rows."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from .._base.functions import FunctionClassifier
from .._base.persistence import machine
from .._common.outcomes import Outcomes, as_vector
from .._common.rules import FLOAT, sequence_of, such_as
from .._common.samples import take
from .._common.types import Array, ClassWeight, Data, Degree, Floats, Gamma, Jobs, Kernel, Limit, Report, Verbose
from .._widemargin import Controls, transductive

_LIST = sequence_of("list of floats", FLOAT)
_DICT = such_as("dict", lambda value: isinstance(value, Mapping) and _LIST.accepts(list(value.values())))
Shares: TypeAlias = Annotated[Mapping[Any, float] | Sequence[float], _DICT | _LIST]
Marker: TypeAlias = Annotated[Any, such_as("number or string", np.isscalar)]


def _is_marked(y: Array, marker: Any) -> Array:
    """Which labels are the marker, also after NumPy has turned it into the strings' type."""
    if y.dtype.kind in "US":
        return np.asarray(y == np.array(str(marker), y.dtype.kind))
    if marker != marker:
        return np.asarray(y != y)
    return np.asarray(y.astype(object) == marker if isinstance(marker, str) else y == marker)


@machine
class TransductiveSVC(FunctionClassifier):
    """A support vector classifier whose boundary also keeps away from unlabelled rows.

    Minimises ``|w|^2 / 2 + C sum(weight * loss(y f(x)))`` over the labelled rows, plus the same sum with `C_unlabeled`
    over the others, whose labels it chooses too. That is not convex, so it ends at a local minimum. With more than two
    classes, each has a function against the rest. In `fit`, y holds `unlabeled_label` for the rows without a label.

    Parameters
    ----------
    C
        The cost of a labelled row's margin error. With ``solver="cccp"``, ``inf`` gives the hard margin.
    C_unlabeled
        The cost of an unlabelled row's. None is `C` times the ratio of labelled to unlabelled weight, if that is below
        1, and otherwise `C`.
    class_prior
        The classes' proportions among the unlabelled rows. "labeled" takes those of the labelled rows, and None leaves
        them free. Switching holds the chosen labels to them; CCCP holds each function's mean to that of such labels.
    unlabeled_label
        The value in y that marks a row without a label, such as -1, None, NaN or a string.
    solver
        Label switching, with the squared hinge and the linear kernel alone; or the concave-convex procedure, with the
        hinge. "auto" is the first where it applies.
    plateau
        For CCCP, an unlabelled row's loss is flat where ``|f|`` is below this, which is less than 1.
    tol
        The tolerance of each convex problem: as in `LinearSVC` for switching, and as in `SVC` for CCCP.
    class_weight
        A factor on the weights of each class's labelled rows.
    max_iter
        The most rounds of choosing labels and training on them; -1 sets no limit.

    Attributes
    ----------
    transduction_ : ndarray of shape (n_samples,)
        Each training row's label, given or chosen.
    support_ : ndarray of shape (n_SV,)
        The training rows that are support vectors. Switching does not keep them.
    objective_ : float
        The value of the objective above, summed over the functions.
    optimality_gap_ : float
        What remains of the measure that `tol` bounds, in the last convex problem.
    n_iter_ : int
        The number of rounds.

    Examples
    --------
    >>> from widemargin import TransductiveSVC
    >>> X, y = [[0], [1], [2], [7], [8], [9]], [0, -1, -1, -1, -1, 1]
    >>> TransductiveSVC(kernel="linear").fit(X, y).transduction_.tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        C_unlabeled: float | None = None,
        class_prior: Literal["labeled"] | Shares | None = "labeled",
        unlabeled_label: Marker | None = -1,
        kernel: Kernel = "rbf",
        degree: Degree = 3,
        gamma: Gamma = "scale",
        coef0: float = 0.0,
        solver: Literal["auto", "switching", "cccp"] = "auto",
        plateau: float = 0.0,
        tol: float = 1e-3,
        cache_size: float | None = None,
        class_weight: ClassWeight = None,
        verbose: Verbose = False,
        max_iter: Limit = -1,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())

    def _outcomes(self, y: Data, weights: Floats | None) -> Outcomes:
        y, marker = as_vector(self, y), self.unlabeled_label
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
        outcomes = super()._outcomes(known, None if weights is None else weights[is_known])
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
        if self.solver == "switching" and self.kernel != "linear":
            raise ValueError("solver='switching' needs kernel='linear'.")
        switches = self.solver == "switching" or (
            self.solver == "auto" and self.kernel == "linear" and np.inf != self.C
        )
        fit = transductive.fit_linear if switches else transductive.fit_kernel
        model, self.transduction_, reports = fit(self, samples, outcomes, self._prior(), controls)
        return self._keep(model, reports)

    def _finish_fit(self, X: Data) -> None:
        """Turn the class numbers into labels, and predict those of the unlabelled rows of weight zero."""
        is_open = self.transduction_.astype(np.uint32) == transductive.UNLABELED
        self.transduction_ = self.classes_.take(np.where(is_open, 0, self.transduction_))
        if is_open.any():
            names = self.__dict__.pop("feature_names_in_", None)
            self.transduction_[is_open] = self.predict(take(X, np.flatnonzero(is_open)))
            self.__dict__.update({} if names is None else {"feature_names_in_": names})

    def _summarize(self, values: Sequence[Any]) -> Any:
        return values[0]
