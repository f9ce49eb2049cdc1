"""The descriptions that the searches share."""

ATTRIBUTES = (
    "cv_results_ best_estimator_ best_params_ best_score_ best_index_ scorer_ n_splits_ refit_time_ multimetric_"
)

ENTRIES = {
    "estimator": """estimator
        Work is shared for this package's kernel and linear machines, alone or at the end of a Pipeline. Any other
        estimator is fitted once for each candidate and split.""",
    "scoring": """str, callable, list, tuple, dict or None
        As in scikit-learn. A function of ``(estimator, X, y)`` needs real models, so no work is shared under one;
        names and `make_scorer` are fast.""",
    "n_jobs": """int or None
        Threads for the shared work; None takes the estimator's. Other fits run in this many joblib workers.""",
    "refit": """bool, str or callable
        Whether to fit the best candidate on all rows; with several metrics, the one that decides; or a function from
        `cv_results_` to the best index.""",
    "cv": """int, splitter, iterable or None
        As in scikit-learn; None is five folds, stratified for a classifier.""",
    "pre_dispatch": """int or str
        joblib's limit on the fits that wait for a worker.""",
    "error_score": """"raise" or float
        The score of a fit that fails.""",
    "return_train_score": """bool
        Whether to score the training rows too.""",
    "cv_results_": """dict of arrays
        scikit-learn's table. A fit time counts the fit's own problems, and not the work that it shares.""",
    "best_estimator_": "estimator\nThe best candidate, fitted on all rows.",
    "best_params_": "dict\nIts parameters.",
    "best_score_": "float\nIts mean score on the held-out rows.",
    "best_index_": "int\nIts row in `cv_results_`.",
    "scorer_": "callable or dict\nThe scorer, or one for each metric.",
    "n_splits_": "int\nThe number of splits.",
    "refit_time_": "float\nThe seconds that the last fit took.",
    "multimetric_": "bool\nWhether there are several metrics.",
}
