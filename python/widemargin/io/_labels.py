"""Class labels as the model files hold them."""

from typing import Any

import numpy as np


def integer_labels(estimator: Any) -> list[int]:
    """A classifier's labels; none for any other estimator."""
    classes = getattr(estimator, "classes_", np.empty(0))
    labels = classes.tolist()
    if not all(isinstance(label, int | float) and abs(label) < 2**31 and label == int(label) for label in labels):
        raise ValueError(f"The file can hold only integer labels of 32 bits, but the classes are {classes}.")
    return [int(label) for label in labels]
