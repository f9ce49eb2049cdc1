"""The descriptions that the linear machines share."""

COMMON_ATTRIBUTES = "coef_ intercept_ support_ dual_coef_ objective_ optimality_gap_ n_iter_ fit_status_"

ENTRIES = {
    "penalty": """{"l2", "l1"}
        ``|w|^2 / 2``, or ``sum(|w|)``, which sets weights to zero.""",
    "C": """float
        The factor on the losses.""",
    "dual": """bool or "auto"
        Accepted for scikit-learn's sake. It has no effect; see `solver`.""",
    "tol": """float
        The largest duality gap that may remain, as a share of the objective.""",
    "fit_intercept": """bool
        Whether the model has an intercept.""",
    "intercept_scaling": """float or None
        None leaves the intercept unpenalised. A number makes it the weight of a constant feature of that value,
        penalised like the others, as in LIBLINEAR and scikit-learn.""",
    "random_state": """int, RandomState or None
        Seeds the order in which rows are visited. None is a fixed seed.""",
    "max_iter": """int
        The most Newton steps and passes over the data, together, for each problem.""",
    "solver": """{"auto", "dual_cd", "newton", "primal_cd", "interior_point", "out_of_core"}
        "auto" starts with Newton's method where its steps are cheap, and otherwise with dual coordinate descent,
        which it leaves if progress is slow. The L1 penalty always takes Newton steps found by "primal_cd".
        "out_of_core" reads memory-mapped rows in blocks; "auto" takes it for data larger than the free memory.""",
    "coef_": """ndarray of shape (n_features,)
        The weights.""",
    "intercept_": """ndarray of shape (1,)
        The constant of the decision function.""",
    "support_": """ndarray of shape (n_SV,)
        The training rows whose dual coefficient is not zero.""",
    "dual_coef_": """ndarray of shape (n_functions, n_SV)
        Their coefficients. Under the L2 penalty, ``coef_ = dual_coef_ @ X[support_]`` within the tolerance.""",
    "objective_": """float, or ndarray of shape (n_problems,) for a classifier
        The value of the objective above.""",
    "optimality_gap_": """float, or ndarray of shape (n_problems,) for a classifier
        The duality gap as a share of the objective; at most `tol` after convergence.""",
    "n_iter_": """int
        The most iterations that any problem took.""",
}
