"""The descriptions that the kernel machines share."""

COMMON_ATTRIBUTES = """support_ support_vectors_ n_support_ dual_coef_ intercept_ coef_ objective_ optimality_gap_
    n_iter_ fit_status_ shape_fit_"""

ENTRIES = {
    "kernel": """{"linear", "poly", "rbf", "sigmoid", "laplacian", "precomputed"} or callable
        With "precomputed", X holds kernel values against the training rows. A callable takes two sets of samples and
        returns their kernel matrix; it is called on blocks, on the calling thread.""",
    "degree": """int
        The power of the "poly" kernel.""",
    "gamma": """{"scale", "auto"} or float
        The kernel's coefficient. "scale" is ``1 / (n_features * X.var())``, with rows counted by their sample weight;
        "auto" is ``1 / n_features``.""",
    "coef0": """float
        The constant of the "poly" and "sigmoid" kernels.""",
    "shrinking": """bool
        Whether to set aside variables that look settled. It changes the time, not the tolerance.""",
    "tol": """float
        The largest violation of the optimality conditions that may remain, for the true float64 kernel.""",
    "cache_size": """float or None
        Megabytes for all kernel values that the fit holds at once. None is a quarter of the free memory.""",
    "max_iter": """int
        The most solver steps for each problem; -1 sets no limit.""",
    "solver": """{"auto", "smo", "interior_point"}
        All end at the same tolerance. "auto" is "smo", started by the linear solvers where the kernel is linear.""",
    "rank": """int or None
        Replaces a kernel that is not linear by Nystrom's approximation on at most this many rows, which become the
        support vectors. `tol` then bounds the approximation's duality gap, as a share of its objective.""",
    "decision_function_shape": """{"ovr", "ovo"}
        Whether `decision_function` has a column for each class or for each pair. Two classes have one value.""",
    "break_ties": """bool
        Whether tied votes go to the class with the highest `decision_function`, and not to the first.""",
    "probability": """bool
        Whether to calibrate `predict_proba`, by Platt's method on five folds. Each intercept then moves to where its
        pair's probability is a half, and with more than two classes the class scores are log-probabilities.""",
    "random_state": """int, RandomState or None
        Seeds the folds of ``probability=True``. The fit itself uses no randomness.""",
    "support_": """ndarray of shape (n_SV,)
        The training rows that are support vectors.""",
    "support_vectors_": """ndarray or CSR matrix of shape (n_SV, n_features)
        Those rows, in the precision of X. Empty for a precomputed or callable kernel.""",
    "n_support_": """ndarray of shape (n_classes,) or (1,)
        The number of support vectors in each class.""",
    "dual_coef_": """ndarray or CSR matrix of shape (n_classes - 1, n_SV) or (1, n_SV)
        The support vectors' coefficients, in scikit-learn's layout and signs.""",
    "intercept_": """ndarray of shape (n_pairs,) or (1,)
        The constant of each decision function.""",
    "coef_": """ndarray or CSR matrix of shape (n_pairs, n_features) or (1, n_features)
        The weights of the features, for the linear kernel alone.""",
    "objective_": """float, or ndarray of shape (n_pairs,) for a classifier
        The value of the objective above, as the dual gives it: a lower bound that meets it at the optimum.""",
    "optimality_gap_": """float, or ndarray of shape (n_pairs,) for a classifier
        The violation of the optimality conditions that remains; at most `tol` after convergence.""",
    "margin_": """float, or ndarray of shape (n_pairs,) for a classifier
        The distance in feature space from the boundary to the margin or, with one class, to the origin.""",
    "n_iter_": """int, or ndarray of shape (n_pairs,) for a classifier
        The number of solver steps.""",
    "shape_fit_": """tuple of int
        The shape of the training data.""",
    "offset_": """ndarray of shape (1,)
        ``decision_function = score_samples - offset_``.""",
}

REDUCTION_ENTRIES = {
    "multi_class": """{"ovo", "ovr", "dag", "ecoc"}
        A machine for each pair of classes and a vote; for each class against the rest; for each pair, of which a row
        meets only ``n_classes - 1``; or for each column of `code`. Two classes always have one machine.""",
    "class_order": """array-like of shape (n_classes,) or None
        For "dag", the labels in a list whose first meets its last, until one is left. None is `classes_`.""",
    "code": """{"dense", "sparse", "exhaustive"} or array-like of shape (n_classes, n_columns)
        For "ecoc": ``10 log2(n_classes)`` random splits of all classes, ``15 log2(n_classes)`` of half of them, all
        splits of up to 12 classes, or a matrix of -1, 1 and, to leave a class out, 0.""",
    "decoding": """{"hinge", "hamming"}
        For "ecoc", whether a class's distance sums the machines' hinge losses or counts their wrong signs.""",
    "random_state": """int, RandomState or None
        Seeds the folds of ``probability=True``, and a random code. None is a fixed seed.""",
    "code_": """ndarray of shape (n_classes, n_columns)
        The output code.""",
}

OUTPUT_ENTRIES = {
    "dual_coef_": """ndarray or CSR matrix of shape (n_outputs, n_SV)
        The support vectors' coefficients.""",
    "intercept_": """ndarray of shape (n_outputs,)
        The constant of each function.""",
    "coef_": """ndarray or CSR matrix of shape (n_outputs, n_features)
        The weights of the features, for the linear kernel alone.""",
}

FUNCTION_ENTRIES = ENTRIES | {
    "fit_intercept": """bool
        Whether each function has an intercept, which is not penalised.""",
    "support_": """ndarray of shape (n_SV,)
        The training rows that are support vectors. Not kept for the linear kernel.""",
    "dual_coef_": """ndarray or CSR matrix of shape (n_functions, n_SV)
        The support vectors' coefficients in each function.""",
    "intercept_": """ndarray of shape (n_functions,)
        The constant of each function.""",
    "coef_": """ndarray of shape (n_functions, n_features)
        The weights of the features, for the linear kernel alone.""",
}
