"""One description of each parameter and attribute, from which the estimators' docstrings are completed."""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from typing import TypeVar

Class = TypeVar("Class", bound=type)

# Each entry is a numpydoc type, a newline, and the description.
SHARED = {
    "class_weight": """dict, "balanced" or None
        A factor on the weights of each class. "balanced" gives every class the same total weight.""",
    "max_time": """float or None
        Seconds after which the solver stops, warns and keeps what it has.""",
    "n_jobs": """int or None
        Threads for fitting and prediction. None and -1 use every core that the process may use, -2 all but one.
        The model does not depend on it.""",
    "verbose": """bool
        Whether to show a progress bar.""",
    "warm_start": """bool
        Whether `fit` starts from the previous solution. It helps when the rows are the same, or more were appended.""",
    "classes_": """ndarray of shape (n_classes,)
        The labels, sorted.""",
    "class_weight_": """ndarray of shape (n_classes,)
        The factor on each class's weights.""",
    "fit_status_": """int
        0 if the fit converged, and 1 if it stopped early.""",
    "n_features_in_": """int
        The number of columns seen in `fit`.""",
    "feature_names_in_": """ndarray of shape (n_features_in_,)
        The column names seen in `fit`, if they were all strings.""",
}


def documented(entries: Mapping[str, str], attributes: str, **own: str) -> Callable[[Class], Class]:
    """Append a Parameters section in the order of the signature, and an Attributes section, to a class's docstring."""

    def describe(name: str, default: str = "") -> str:
        kind, _, text = {**SHARED, **entries, **own}[name].partition("\n")
        return f"{name} : {kind}{default}\n{textwrap.indent(inspect.cleandoc(text), '    ')}"

    def complete(cls: Class) -> Class:
        parameters = [describe(p.name, f", default={p.default!r}") for p in inspect.signature(cls).parameters.values()]
        fitted = [describe(name) for name in [*attributes.split(), "n_features_in_", "feature_names_in_"]]
        sections = ["Parameters\n----------", *parameters, "\nAttributes\n----------", *fitted]
        cls.__doc__ = "\n".join([inspect.cleandoc(cls.__doc__ or "") + "\n", *sections, ""])
        return cls

    return complete
