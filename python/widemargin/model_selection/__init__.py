"""Search and cross-validation with scikit-learn's interface, sharing the work between fits."""

from ._bayes import BayesSearchCV
from ._grid import GridSearchCV
from ._validation import cross_val_predict, cross_val_score

__all__ = ["BayesSearchCV", "GridSearchCV", "cross_val_predict", "cross_val_score"]
