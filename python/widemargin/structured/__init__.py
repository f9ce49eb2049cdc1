"""Models for `widemargin.StructuredSVM`, which is here too: label sequences, taxonomies, trees and alignments."""

from ._alignment import Alignment, AlignmentModel
from ._chain import ChainModel
from ._custom import StructuredModel
from ._machine import StructuredSVM
from ._parse_tree import ParseTreeModel
from ._taxonomy import TaxonomyModel

__all__ = [
    "Alignment",
    "AlignmentModel",
    "ChainModel",
    "ParseTreeModel",
    "StructuredModel",
    "StructuredSVM",
    "TaxonomyModel",
]
