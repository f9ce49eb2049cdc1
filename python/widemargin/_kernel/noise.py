"""The noise scale of the kernel regressors."""

from typing import Any

import numpy as np

from .._inputs import Outcomes, seed_from
from .._probabilities import wants_probabilities
from .._widemargin import Controls, selection


def record_noise(estimator: Any, samples: Any, outcomes: Outcomes, controls: Controls) -> None:
    """Set a fitted regressor's `noise_scale_` if it is wanted: a number, or one for each column of the targets."""
    estimator.__dict__.pop("noise_scale_", None)
    if not wants_probabilities(estimator):
        return
    y, seed = outcomes.targets, seed_from(estimator.random_state)
    assert y is not None

    def scale(targets: Any, start: Any) -> float:
        own = Outcomes(outcomes.sample_weight, np.ascontiguousarray(targets))
        return selection.kernel_noise_scale(estimator._machine(), estimator, samples, own, start, seed, controls)

    estimator.noise_scale_ = scale(y, estimator._model) if y.ndim == 1 else np.array([scale(c, None) for c in y.T])
