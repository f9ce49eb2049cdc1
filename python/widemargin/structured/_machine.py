"""The estimator."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import clone

from .._base.estimator import Estimator
from .._base.persistence import machine
from .._common.outcomes import check_weights
from .._common.parameters import seed_from
from .._common.rules import Rule
from .._common.samples import count, take
from .._common.types import Data, Floats, Jobs, Limit, RandomState, Report, Verbose
from .._widemargin import Controls
from .._widemargin import structured as core
from ._alignment import AlignmentModel
from ._builtin import BuiltinModel
from ._chain import ChainModel
from ._custom import Rivals, StructuredModel, read_only
from ._parse_tree import ParseTreeModel
from ._taxonomy import TaxonomyModel

_BUILT_IN = {model.__name__: model for model in (AlignmentModel, ChainModel, ParseTreeModel, TaxonomyModel)}
_MODEL = Rule(
    "ChainModel, TaxonomyModel, ParseTreeModel, AlignmentModel, StructuredModel",
    "a built-in model, or an object with the methods joint_feature, loss, decode and most_violated",
    lambda value: isinstance(value, BuiltinModel | StructuredModel) and not isinstance(value, type),
)
Model: TypeAlias = Annotated[BuiltinModel | StructuredModel[Any, Any], _MODEL]


def _examples(name: str, given: Data) -> Data:
    """Something that can be counted and indexed."""
    if sparse.issparse(given):
        return given.tocsr()
    if not hasattr(given, "__len__") and hasattr(given, "__array__"):
        given = np.asarray(given)
    if isinstance(given, str | Mapping) or not hasattr(given, "__len__") or getattr(given, "shape", None) == ():
        raise ValueError(f"{name} must list the examples. Got {given!r}.")
    return given


def _paired(X: Data, y: Data) -> tuple[Data, Data]:
    if y is None:
        raise ValueError("StructuredSVM requires y to be passed, but the target y is None.")
    X, y = _examples("X", X), _examples("y", y)
    if count(X) != count(y):
        raise ValueError(f"X has {count(X)} samples, but y has {count(y)}.")
    if count(X) == 0:
        raise ValueError("X has 0 samples, but at least one is needed.")
    return X, y


def _one_by_one(examples: Data) -> list[Any]:
    return list(examples.to_numpy() if hasattr(examples, "columns") else examples)


@machine
class StructuredSVM(Estimator):
    """A support vector machine whose outputs are structures, such as label sequences, trees or alignments.

    Predicts the y with the highest ``w . joint_feature(x, y)``. Training minimises ``|w|^2 / 2 + C sum(weight *
    slack)``, where an example's slack is the most by which any output's loss exceeds the true output's lead over it.

    Parameters
    ----------
    model
        What the inputs and outputs are. None is ``TaxonomyModel()``, for plain classes.
    C
        The factor on the sum of the examples' losses.
    solver
        Block-coordinate Frank-Wolfe with pairwise steps, or the 1-slack cutting plane. "auto" is the first, and goes
        on with the second if that crawls on a model with few weights, as on unscaled features.
    tol
        The largest duality gap that may remain, as a share of the objective.
    max_iter
        The most passes over the examples; -1 sets no limit.
    random_state
        Seeds the order of the examples. None is a fixed seed.

    Attributes
    ----------
    model_ : object
        A copy of a built-in model with its labels, rules or letters; or else `model` itself.
    coef_ : ndarray of shape (n_weights,)
        The weight of each joint feature.
    weights_ : dict
        The parts of `coef_` by name, as each built-in model describes them.
    objective_ : float
        The value of the objective above at `coef_`.
    optimality_gap_ : float
        The duality gap as a share of `objective_`; at most `tol` after convergence.
    n_iter_ : int
        The passes over the examples, not counting those that only measure the gap.
    """

    def __init__(
        self,
        model: Model | None = None,
        *,
        C: float = 1.0,
        solver: Literal["auto", "frank_wolfe", "cutting_plane"] = "auto",
        tol: float = 1e-3,
        max_iter: Limit = 10_000,
        random_state: RandomState = None,
        verbose: Verbose = False,
        n_jobs: Jobs = None,
        max_time: float | None = None,
    ) -> None:
        self._store_parameters(locals())

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """Fit the weights.

        Parameters
        ----------
        X, y : sequences of length n_samples
            Each example's input and output, in the form that the model describes.
        sample_weight : array-like of shape (n_samples,), default=None
            An example of weight k counts as k copies of itself.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(self._train, X, y, sample_weight)

    def _train(self, X: Data, y: Data, sample_weight: Data, controls: Controls) -> list[Report]:
        X, y = _paired(X, y)
        weights = check_weights(sample_weight, count(X))
        if weights is not None and weights.min() == 0 < weights.max() < np.inf:
            # The labels and rules of these examples must not reach the model either.
            kept = np.flatnonzero(weights)
            X, y, weights = take(X, kept), take(y, kept), weights[kept]
        settings = {name: getattr(self, name) for name in ("solver", "tol", "max_iter")}
        training = SimpleNamespace(c=self.C, sample_weight=weights, seed=seed_from(self.random_state), **settings)
        self._forget("n_features_in_", "feature_names_in_")
        model = TaxonomyModel() if self.model is None else self.model
        if isinstance(model, BuiltinModel):
            model._check_parameters()
            self.model_ = fitted = clone(model)
            X = fitted._check_inputs(self, X, reset=True)
            fitted._learn(X, y)
            self.coef_, reports = core.fit(training, fitted._examples(X), fitted._encode(X, y), controls)
        else:
            self.model_, rivals = model, Rivals(model, _one_by_one(X), _one_by_one(y))
            self.coef_, reports = core.fit_custom(training, (count(X), rivals.dimensions), rivals, controls)
        self._record(reports)
        return reports

    def _weights(self) -> Floats:
        return np.ascontiguousarray(self._fitted("coef_"), np.float64)

    def predict(self, X: Data) -> Any:
        """Return each example's output with the highest score.

        Parameters
        ----------
        X : sequence of length n_samples
            The inputs, in the form that the model describes.

        Returns
        -------
        list or ndarray of length n_samples
            An array of classes for a taxonomy, or else a list.
        """
        weights, model, X = self._weights(), self.model_, _examples("X", X)
        if not isinstance(model, BuiltinModel):
            return [model.decode(x, read_only(weights)) for x in _one_by_one(X)]
        X = model._check_inputs(self, X, reset=False)
        values, lengths = core.decode(model._examples(X), weights, self.n_jobs)
        return model._decode(X, (values, lengths))

    def losses(self, X: Data, y: Data) -> Floats:
        """Return the model's loss of each example's prediction.

        Parameters
        ----------
        X, y : sequences of length n_samples
            Each example's input and true output.

        Returns
        -------
        ndarray of shape (n_samples,)
            Zero where the prediction is right.
        """
        model, (X, y) = self._fitted("model_"), _paired(X, y)
        if isinstance(model, BuiltinModel):
            return model._losses(y, self.predict(X))
        return np.fromiter(map(model.loss, _one_by_one(y), self.predict(X)), float)

    def slacks(self, X: Data, y: Data) -> Floats:
        """Return each example's slack, as in the objective.

        Parameters
        ----------
        X, y : sequences of length n_samples
            Each example's input and true output.

        Returns
        -------
        ndarray of shape (n_samples,)
            Never below the loss of the prediction.
        """
        weights, model, (X, y) = self._weights(), self.model_, _paired(X, y)
        if isinstance(model, BuiltinModel):
            X = model._check_inputs(self, X, reset=False)
            return core.slacks(model._examples(X), model._encode(X, y), weights, self.n_jobs)
        rivals = Rivals(model, _one_by_one(X), _one_by_one(y))(range(count(X)), weights)
        return np.array([max(loss - weights[places] @ values, 0.0) for loss, places, values in rivals])

    def score(self, X: Data, y: Data) -> float:
        """Judge the predictions.

        Parameters
        ----------
        X, y : sequences of length n_samples
            Each example's input and true output.

        Returns
        -------
        float
            The score that a built-in model describes, between 0 and 1; for any other model, minus the mean loss.
        """
        model, (X, y) = self._fitted("model_"), _paired(X, y)
        return model._score(y, self.predict(X)) if isinstance(model, BuiltinModel) else -float(self.losses(X, y).mean())

    @property
    def weights_(self) -> dict[str, Any]:
        model = self._fitted("model_")
        if not isinstance(model, BuiltinModel):
            raise AttributeError("weights_ is only available with a built-in model")
        return model._name_weights(self.coef_)

    def _detach_model(self, state: dict[str, Any]) -> Any:
        for name in ("model", "model_"):
            if type(model := state[name]) in _BUILT_IN.values():
                state[name] = type(model).__name__, dict(vars(model))
        del state["coef_"]
        return self._weights(), np.zeros(1)

    def _attach_model(self, model: Any) -> None:
        self.coef_ = model[0].ravel()
        for name in ("model", "model_"):
            if (saved := vars(self).get(name)) is not None:
                setattr(self, name, _BUILT_IN[saved[0]]())
                vars(getattr(self, name)).update(saved[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        return tags
