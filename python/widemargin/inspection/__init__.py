"""What a model says about its features."""

from ._gradient import decision_gradient
from ._weight_tests import WeightTest, analytic_test, permutation_test

__all__ = ["WeightTest", "analytic_test", "decision_gradient", "permutation_test"]
