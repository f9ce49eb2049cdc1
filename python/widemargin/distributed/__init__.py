"""One model over the workers of a Dask cluster. It needs the extra ``dask``."""

from importlib.util import find_spec

if find_spec("distributed") is None:
    raise ImportError("widemargin.distributed needs Dask: install widemargin with the extra 'dask'.")

from ._estimators import SVC, SVR, LinearSVC, LinearSVR
from ._predict import predict
from ._search import GridSearchCV

__all__ = ["SVC", "SVR", "GridSearchCV", "LinearSVC", "LinearSVR", "predict"]
