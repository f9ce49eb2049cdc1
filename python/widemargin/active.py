"""Active learning and relevance feedback: the machine chooses which rows to have labelled."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import assert_all_finite

from ._common.outcomes import as_vector, check_labels
from ._common.parameters import seed_from
from ._common.rules import FLOAT, integer, rule_of
from ._common.samples import count, take
from ._common.types import Array, Data, Floats, RandomState
from ._machines.one_class import OneClassSVM
from ._machines.svc import SVC
from ._widemargin import KernelModel, active

__all__ = ["ActiveLearner", "margins", "select_queries"]


def _kernel_of(model: Any) -> dict[str, Any]:
    """A classifier's kernel parameters, with `gamma` resolved once it is fitted. A linear model's is linear."""
    kernel = {"kernel": "linear", "gamma": "scale", "degree": 3, "coef0": 0.0}
    kernel.update({name: getattr(model, name) for name in kernel if hasattr(model, name)})
    if kernel["kernel"] == "precomputed":
        raise ValueError("Active learning needs features, or a callable kernel in place of a precomputed one.")
    return {**kernel, "gamma": getattr(model, "_gamma", kernel["gamma"])}


def _check_count(n: int) -> None:
    if not integer(0).accepts(n):
        raise ValueError(f"n must be an int that is not negative. Got {n!r}.")


def _check_rows(rows: Data, size: int) -> Array:
    checked = np.atleast_1d(np.asarray(rows))
    if checked.ndim != 1 or (checked.size and checked.dtype.kind not in "iu"):
        raise ValueError(f"rows must list positions in the pool. Got {rows!r}.")
    if (outside := checked[(checked < 0) | (checked >= size)]).size:
        raise ValueError(f"The pool has rows 0 to {size - 1}, and so no row {outside[0]}.")
    return checked.astype(np.intp)


def _has_pairs(model: Any) -> bool:
    """Whether a classifier has a kernel machine for each pair of more than two classes."""
    core = vars(model).get("_model")
    return isinstance(core, KernelModel) and not core.has_functions and len(model.classes_) > 2


def _scores(model: Any, X: Data) -> Floats:
    """Each class's score or, with two classes, one for the second."""
    scores = model._evaluate(KernelModel.class_scores, X) if _has_pairs(model) else model.decision_function(X)
    return np.asarray(scores, np.float64)


def margins(model: Any, X: Data) -> Floats:
    """Return how close each row is to a fitted classifier's boundary, in units of its decision function.

    That is ``|f|`` for two classes. With more, it is ``|f|`` of the machine for the two classes that score highest or,
    where each class has a function of its own, the difference of the two highest.

    Parameters
    ----------
    model : classifier
        A fitted support vector classifier, linear or with a kernel.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.

    Returns
    -------
    ndarray of shape (n_samples,)
        Zero on the boundary.
    """
    if (scores := _scores(model, X)).ndim == 1:
        return np.abs(scores)
    rows, (first, second) = np.arange(len(scores)), np.sort(np.argpartition(scores, -2)[:, -2:]).T
    if not _has_pairs(model):
        return np.asarray(np.abs(scores[rows, first] - scores[rows, second]))
    pairs = first * (2 * len(model.classes_) - first - 3) // 2 + second - 1
    return np.asarray(np.abs(model._evaluate(KernelModel.values, X)[rows, pairs]))


def select_queries(model: Any, X: Data, n: int = 1, *, diversity: float = 0.0, exclude: Data = ()) -> Array:
    """Choose the rows whose labels would teach a fitted classifier the most.

    Each next row has the least ``(1 - diversity) * margin + diversity * likeness``, where the margin is that of
    `margins` and the likeness is the highest absolute cosine, in feature space, with a row chosen before it.

    Parameters
    ----------
    model : classifier
        A fitted support vector classifier, linear or with a kernel.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The pool.
    n : int, default=1
        The number of rows; fewer come back if the pool runs out.
    diversity : float, default=0.0
        Between 0, for the smallest margins, and 1, for variety alone.
    exclude : array-like of int, default=()
        Rows that must not be chosen, such as those that have a label.

    Returns
    -------
    ndarray of shape (n,)
        Positions in X, in order of choice.
    """
    _check_count(n)
    FLOAT.check("select_queries", "diversity", diversity)
    closeness, holder = margins(model, X), SVC(**_kernel_of(model))
    closeness[_check_rows(exclude, len(closeness))] = np.inf
    pool = holder._training_samples(X)[1]
    return active.choose(holder, pool, closeness, (n, diversity), getattr(model, "n_jobs", None))


class ActiveLearner:
    """A labelling session over a pool of rows: `query` asks, `teach` answers and refits, and `rank` gives results.

    Until two classes have been taught, queries are drawn at random. A session can be pickled, and `estimator_` saved.

    Parameters
    ----------
    pool : array-like or sparse matrix of shape (n_samples, n_features)
        The rows to choose from. They are not copied.
    estimator : classifier or None, default=None
        A copy of it is fitted, each time from its last solution if it has `warm_start`. None is ``SVC(C=10)``.
    diversity : float, default=0.5
        See `select_queries`.
    random_state : int, RandomState or None, default=None
        Seeds the random queries. None is a fixed seed.

    Attributes
    ----------
    estimator_ : classifier
        The machine, once two classes have been taught.
    rows_ : ndarray of shape (n_labeled,)
        The rows that have been taught, in that order.
    labels_ : ndarray of shape (n_labeled,)
        Their labels.

    Examples
    --------
    >>> from widemargin.active import ActiveLearner
    >>> learner = ActiveLearner([[0], [1], [4], [7], [8]]).teach([0, 4], ["no", "yes"])
    >>> learner.query().tolist()
    [2]
    """

    def __init__(
        self, pool: Data, estimator: Any = None, *, diversity: float = 0.5, random_state: RandomState = None
    ) -> None:
        self.estimator = SVC(C=10) if estimator is None else estimator
        self.diversity = diversity
        self.random_state = random_state
        FLOAT.check("ActiveLearner", "diversity", diversity)
        rule_of(RandomState).check("ActiveLearner", "random_state", random_state)
        if not 0 <= diversity <= 1:
            raise ValueError(f"The 'diversity' parameter must be in the range [0, 1]. Got {diversity} instead.")
        holder = SVC(**_kernel_of(self.estimator))
        checked = holder._training_samples(pool)[0]
        if not callable(holder.kernel):
            assert_all_finite(checked, input_name="pool")
        # A frame stays one, so that the machine knows its column names.
        self.pool = pool if hasattr(pool, "iloc") else checked
        self._random_order = np.random.RandomState(seed_from(random_state)).permutation(count(checked))
        self.rows_: Array = np.empty(0, np.intp)
        self.labels_: Array = np.empty(0)

    def query(self, n: int = 1) -> Array:
        """Choose the rows without a label that are most worth labelling.

        Parameters
        ----------
        n : int, default=1
            The number of rows; fewer come back if the pool runs out.

        Returns
        -------
        ndarray of shape (n,)
            Positions in the pool, in order of choice.
        """
        if hasattr(self, "estimator_"):
            return select_queries(self.estimator_, self.pool, n, diversity=self.diversity, exclude=self.rows_)
        _check_count(n)
        return self._without_taught(self._random_order)[:n]

    def teach(self, rows: Data, labels: Data) -> Self:
        """Record the labels of some rows of the pool, and refit. A row that is taught again gets its new label.

        Parameters
        ----------
        rows : int or array-like of shape (n_rows,)
            Positions in the pool.
        labels : label or array-like of shape (n_rows,)
            Their classes.

        Returns
        -------
        self
            This session.
        """
        rows = _check_rows(rows, len(self._random_order))
        labels = as_vector(self, np.atleast_1d(np.squeeze(labels)))
        if len(rows) != len(labels):
            raise ValueError(f"There are {len(rows)} rows, but {len(labels)} labels.")
        # A dict keeps each row's first place, by which a warm start knows it.
        known = dict(zip([*self.rows_.tolist(), *rows.tolist()], [*self.labels_, *labels], strict=True))
        if len({isinstance(label, str) for label in known.values()}) > 1:
            raise ValueError("The labels must be all strings or all numbers.")
        rows, labels = np.array(list(known), np.intp), np.array(list(known.values()))
        if len(check_labels(self, labels)[0]) > 1:
            estimator = getattr(self, "estimator_", None)
            if estimator is None:
                estimator = clone(self.estimator)
                estimator.set_params(**{"warm_start": True} if "warm_start" in estimator.get_params() else {})
            self.estimator_ = estimator.fit(take(self.pool, rows), labels)
        else:
            self.__dict__.pop("estimator_", None)
        self.rows_, self.labels_ = rows, labels
        return self

    def rank(self, label: Any = 1, *, include_taught: bool = False) -> Array:
        """Return the pool's positions, from the row that is most surely of this class to the least.

        While only one class has been taught, rows are ranked by their mean kernel value with the taught ones: highest
        first if that class is `label`, and otherwise lowest first.

        Parameters
        ----------
        label : label, default=1
            The class that is sought.
        include_taught : bool, default=False
            Whether the rows that have a label are listed too.

        Returns
        -------
        ndarray of shape (n_rows,)
            Positions in the pool.
        """
        if not self.rows_.size:
            raise NotFittedError("No row has a label yet. Call 'teach' before 'rank'.")
        classes = np.unique(self.labels_).tolist()
        if len(classes) == 1:
            taught = take(self.pool, self.rows_)
            scores = OneClassSVM(nu=1.0, **_kernel_of(self.estimator)).fit(taught).score_samples(self.pool)
            scores = scores if label == classes[0] else -scores
        elif label not in classes:
            raise ValueError(f"label must be one of the taught classes, {classes!r}. Got {label!r}.")
        else:
            scores, position = _scores(self.estimator_, self.pool), classes.index(label)
            scores = scores[:, position] if scores.ndim == 2 else scores if position else -scores
        order = np.argsort(-scores, kind="stable")
        return order if include_taught else self._without_taught(order)

    def _without_taught(self, rows: Array) -> Array:
        return rows[~np.isin(rows, self.rows_)]
