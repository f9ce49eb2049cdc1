"""Bayesian optimisation, on Optuna."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from .._common.parameters import declared, seed_from
from .._common.types import Count, Jobs, RandomState, Verbose
from ._search import Evaluate, Search, customary_exponents

_RANDOM_STARTS = 10


@declared
class BayesSearchCV(Search):
    """Search that proposes each candidate from the scores so far. It needs the extra ``bayes``.

    All candidates are judged on the same splits.

    Parameters
    ----------
    search_spaces : dict or None
        For each parameter: ``(low, high)``, ``(low, high, "log-uniform")``, a list of choices, or an Optuna
        distribution. Two ints give integers. None is C in [2^-5, 2^15] and gamma in [2^-15, 2^3], on log scales.
    n_iter
        The number of candidates.
    n_points
        The candidates that are proposed at a time, after the first ten random ones.
    sampler : optuna.samplers.BaseSampler or None
        None is the multivariate tree-structured Parzen estimator.
    random_state
        Seeds the default sampler. None is a fixed seed.
    """

    def __init__(
        self,
        estimator: Any,
        search_spaces: Any = None,
        *,
        n_iter: Count = 30,
        n_points: Count = 1,
        sampler: Any = None,
        scoring: Any = None,
        n_jobs: Jobs = None,
        refit: Any = True,
        cv: Any = None,
        verbose: Verbose = 0,
        pre_dispatch: Any = "2*n_jobs",
        random_state: RandomState = None,
        error_score: Literal["raise"] | float = np.nan,
        return_train_score: bool = False,
    ) -> None:
        self._store_parameters(locals())

    def _explore(self, evaluate: Evaluate) -> None:
        spaces = self.search_spaces
        if spaces is None:
            ranges = customary_exponents(self.estimator).items()
            spaces = {name: (2.0**low, 2.0**high, "log-uniform") for name, (low, high) in ranges}
        if not isinstance(spaces, dict) or not spaces:
            raise ValueError(f"search_spaces must be a dict with at least one parameter. Got {spaces!r} instead.")
        with _quiet_optuna() as optuna:
            distributions = {name: _distribution(optuna, name, space) for name, space in spaces.items()}
            sampler = self.sampler or optuna.samplers.TPESampler(
                n_startup_trials=_RANDOM_STARTS, multivariate=True, seed=seed_from(self.random_state)
            )
            study = optuna.create_study(direction="maximize", sampler=sampler)
            while left := self.n_iter - len(study.trials):
                wanted = self.n_points if study.trials or self.sampler else _RANDOM_STARTS
                trials = [study.ask(distributions) for _ in range(min(wanted, left))]
                scores = evaluate([_candidate(spaces, trial.params) for trial in trials], self.n_iter)
                if scores is None:
                    raise ValueError("With several metrics, refit must name the one to optimise.")
                for trial, score in zip(trials, scores, strict=True):
                    # A failure counts as the worst score, which steers the sampler away from it.
                    study.tell(trial, -np.inf if np.isnan(score) else float(score))


@contextmanager
def _quiet_optuna() -> Iterator[Any]:
    try:
        import optuna
    except ImportError as error:
        raise ImportError("BayesSearchCV needs Optuna: install widemargin with the extra 'bayes'.") from error
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))
    try:
        yield optuna
    finally:
        optuna.logging.set_verbosity(verbosity)


def _distribution(optuna: Any, name: str, space: Any) -> Any:
    kinds = optuna.distributions
    match space:
        case kinds.BaseDistribution():
            return space
        case list([_, *_]):  # by position, since Optuna holds only numbers and strings
            return kinds.CategoricalDistribution(range(len(space)))
        case tuple([Real() as low, Real() as high, *prior]) if prior in ([], ["uniform"], ["log-uniform"]):
            is_whole = isinstance(low, Integral) and isinstance(high, Integral)
            return (kinds.IntDistribution if is_whole else kinds.FloatDistribution)(
                low, high, log=prior == ["log-uniform"]
            )
    raise ValueError(
        f"The space of {name!r} must be (low, high), (low, high, 'log-uniform'), a list of choices or an Optuna "
        f"distribution. Got {space!r} instead."
    )


def _candidate(spaces: dict[str, Any], drawn: dict[str, Any]) -> dict[str, Any]:
    return {name: space[drawn[name]] if isinstance(space, list) else drawn[name] for name, space in spaces.items()}
