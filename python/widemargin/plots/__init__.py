"""Pictures of fitted models and searches, in the manner of scikit-learn's displays. They need the extra ``plot``."""

from ._margin import MarginDisplay
from ._search import SearchDisplay
from ._tube import TubeDisplay

__all__ = ["MarginDisplay", "SearchDisplay", "TubeDisplay"]
