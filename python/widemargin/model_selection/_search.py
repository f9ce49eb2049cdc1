"""What the searches share: judging candidates, choosing the best and refitting it."""

import inspect
import time
import warnings
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, Self, TypeAlias

import sklearn.model_selection
from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import process_routing

from .._base.kernel import reads_gamma
from .._common.parameters import Parametrized
from .._common.progress import progress_bar
from .._common.types import Array, Data
from ._results import tabulate
from ._scoring import SINGLE, Cell, Judge, report_failures, score_candidates, score_table
from ._task import Candidate, Task

Evaluate: TypeAlias = Callable[[Sequence[Candidate], int], Array | None]
"""Takes some candidates and the number planned in all. Returns their mean scores, if one metric decides."""

CUSTOMARY_EXPONENTS = {"C": (-5, 15), "gamma": (-15, 3)}
"""The powers of two over which LIBSVM's practical guide searches."""


def customary_exponents(estimator: Any) -> dict[str, tuple[int, int]]:
    """`CUSTOMARY_EXPONENTS` for the parameters that matter to this estimator, under its names for them."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        prefix, estimator = f"{prefix}{estimator.steps[-1][0]}__", estimator.steps[-1][1]
    parameters = estimator.get_params(deep=False)
    has_gamma = reads_gamma(parameters.get("kernel"))
    names = [name for name in ("C", "gamma")[: 1 + has_gamma] if parameters.get(name) is not None]
    if not names:
        raise ValueError(f"{type(estimator).__name__} has neither C nor gamma to search: say what to search over.")
    return {prefix + name: CUSTOMARY_EXPONENTS[name] for name in names}


class Search(Parametrized, sklearn.model_selection.GridSearchCV):
    """Base of the searches. Prediction, tags and metadata routing are scikit-learn's.

    Parameters
    ----------
    estimator : estimator
        Work is shared for this package's kernel and linear machines, alone or at the end of a Pipeline. Any other
        estimator is fitted once for each candidate and split.
    scoring : str, callable, list, tuple, dict or None
        As in scikit-learn. A function of ``(estimator, X, y)`` needs real models, so no work is shared under one;
        names and `make_scorer` are fast.
    n_jobs
        Threads for the shared work; None takes the estimator's. Other fits run in this many joblib workers.
    refit : bool, str or callable
        Whether to fit the best candidate on all rows; with several metrics, the one that decides; or a function from
        `cv_results_` to the best index.
    cv : int, splitter, iterable or None
        As in scikit-learn; None is five folds, stratified for a classifier.
    verbose
        Whether to show a progress bar.
    pre_dispatch : int or str
        joblib's limit on the fits that wait for a worker.
    error_score
        The score of a fit that fails.
    return_train_score
        Whether to score the training rows too.

    Attributes
    ----------
    cv_results_ : dict of arrays
        scikit-learn's table. A fit time counts the fit's own problems, and not the work that it shares.
    best_estimator_ : estimator
        The best candidate, fitted on all rows.
    best_params_ : dict
        Its parameters.
    best_score_ : float
        Its mean score on the held-out rows.
    best_index_ : int
        Its row in `cv_results_`.
    scorer_ : callable or dict
        The scorer, or one for each metric.
    n_splits_ : int
        The number of splits.
    refit_time_ : float
        The seconds that the last fit took.
    multimetric_ : bool
        Whether there are several metrics.
    classes_ : ndarray of shape (n_classes,)
        The labels of `best_estimator_`, if it is a classifier.
    n_features_in_ : int
        The number of columns that it saw.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if they were all strings.
    """

    def _explore(self, evaluate: Evaluate) -> None:
        """Call `evaluate` on the candidates."""
        raise NotImplementedError

    def fit(self, X: Data, y: Data = None, **params: Any) -> Self:
        """Score the candidates by cross-validation, and refit the best on all rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows; for a precomputed kernel, of shape (n_samples, n_samples).
        y : array-like of shape (n_samples,), default=None
            The labels or targets.
        **params : dict
            ``groups`` for the splitter, and arguments of the estimator's `fit`. ``sample_weight`` also weights the
            scores. With metadata routing enabled, each goes where it is requested.

        Returns
        -------
        self
            The fitted search.
        """
        self._check_parameters()
        judge = Judge.of(self.estimator, self.scoring, self.error_score, self.return_train_score)
        if SINGLE not in judge.scorers:
            self._deciding_metric(list(judge.scorers))
        split_params, fit_params = self._route(params, judge)
        task = Task.split_by(self.cv, self.estimator, X, y, split_params, fit_params=fit_params, n_jobs=self.n_jobs)
        candidates, cells = self._score(task, judge)
        report_failures(cells, self.error_score)
        metrics = _metrics(judge, cells)
        fitted = {
            "cv_results_": tabulate(candidates, cells, metrics, self.error_score),
            "n_splits_": len(task.splits),
            "multimetric_": metrics != [SINGLE],
            "scorer_": judge.scorers.get(SINGLE, judge.scorers),
        }
        fitted |= self._choose(fitted["cv_results_"], self._deciding_metric(metrics))
        if self.refit:
            best, start = task.configured(fitted["best_params_"]), time.perf_counter()
            best.fit(task.X, *([] if y is None else [task.y]), **fit_params)
            fitted |= {"best_estimator_": best, "refit_time_": time.perf_counter() - start}
            if hasattr(best, "feature_names_in_"):
                fitted["feature_names_in_"] = best.feature_names_in_
        self.__dict__ = {name: value for name, value in vars(self).items() if not name.endswith("_")} | fitted
        return self

    def _route(self, params: dict[str, Any], judge: Judge) -> tuple[dict[str, Any], dict[str, Any]]:
        """Give the scorers their arguments, and return those of the splitter and of the estimator."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", **params)
            for name, scorer in judge.scorers.items():
                requests = (
                    scorer.get_metadata_routing().score.requests if hasattr(scorer, "get_metadata_routing") else {}
                )
                sources = {own: own if alias is True else alias for own, alias in requests.items() if alias}
                judge.params[name] = {own: params[source] for own, source in sources.items() if source in params}
            return routed.splitter.split, routed.estimator.fit
        fit_params = {name: value for name, value in params.items() if name != "groups"}
        for name, scorer in judge.scorers.items() if params.get("sample_weight") is not None else ():
            if _takes_weights(scorer, self.estimator):
                judge.params[name] = {"sample_weight": params["sample_weight"]}
            else:
                warnings.warn(f"The scoring {scorer} does not support sample_weight, so it ignores it.", stacklevel=3)
        return {"groups": params.get("groups")}, fit_params

    def _cells(self, task: Task, judge: Judge, candidates: Sequence[Candidate], progress: Any) -> list[list[Cell]]:
        return score_candidates(task, judge, candidates, self.pre_dispatch, progress)

    def _score(self, task: Task, judge: Judge) -> tuple[list[Candidate], list[list[Cell]]]:
        tried: list[Candidate] = []
        cells: list[list[Cell]] = []
        with progress_bar(type(self).__name__, self.verbose) as bar:

            def evaluate(candidates: Sequence[Candidate], planned: int) -> Array | None:
                progress = bar and (lambda fraction: bar((len(tried) + fraction * len(candidates)) / planned))
                new = self._cells(task, judge, candidates, progress)
                tried.extend(candidates)
                cells.extend(new)
                metric = self._deciding_metric(_metrics(judge, cells))
                return None if metric is None else score_table(new, metric, self.error_score).mean(axis=1)

            self._explore(evaluate)
        if not tried:
            raise ValueError("No fits were performed. Were there no candidates?")
        return tried, cells

    def _deciding_metric(self, metrics: Sequence[str]) -> str | None:
        if metrics == [SINGLE]:
            return SINGLE
        if self.refit is False or callable(self.refit):
            return None
        if not isinstance(self.refit, str) or self.refit not in metrics:
            raise ValueError(
                "For multi-metric scoring, the parameter refit must be set to a scorer key, a callable or False. "
                f"{self.refit!r} was passed."
            )
        return self.refit

    def _choose(self, results: dict[str, Any], metric: str | None) -> dict[str, Any]:
        """The attributes that describe the best candidate."""
        if callable(self.refit):
            index = self.refit(results)
            if not isinstance(index, Integral):
                raise TypeError("best_index_ returned is not an integer")
            if int(index) not in range(len(results["params"])):
                raise IndexError("best_index_ index out of range")
            return {"best_index_": index, "best_params_": results["params"][index]}
        if metric is None:
            return {}
        index = results[f"rank_test_{metric or 'score'}"].argmin()
        score = results[f"mean_test_{metric or 'score'}"][index]
        return {"best_index_": index, "best_params_": results["params"][index], "best_score_": score}


def _metrics(judge: Judge, cells: list[list[Cell]]) -> list[str]:
    """A function that returns several scores names them only when it is called."""
    seen = list(dict.fromkeys(metric for row in cells for cell in row for metric in cell.scores[0]))
    return seen if seen and SINGLE in judge.scorers else list(judge.scorers)


def _takes_weights(scorer: Any, estimator: Any) -> bool:
    if hasattr(scorer, "get_metadata_routing"):
        function = getattr(scorer, "_score_func", None) or estimator.score
        return "sample_weight" in inspect.signature(function).parameters
    return "sample_weight" in inspect.signature(scorer).parameters
