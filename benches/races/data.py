"""Seeded synthetic data of any size, so that the races need no files and share nothing with the tuned workloads."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

FORMS = ("dense64", "dense32", "sparse64", "sparse32")
DENSE, SPARSE = FORMS[:2], FORMS[2:]
FEATURES, WORDS, WORDS_PER_ROW, FACTORS, CLASSES = 36, 8000, 50, 6, 8


@dataclass
class Rows:
    X: Any
    two: Any
    """Two classes, 0 and 1, that overlap."""
    many: Any
    """`CLASSES` classes."""
    value: Any
    """A noisy target of unit variance."""


@dataclass
class Data:
    train: Rows
    test: Rows
    """As many other rows."""


def _measurements(factors: Any, random: np.random.Generator) -> Any:
    """Correlated, bent and noisy readings of a few factors."""
    mixing = np.random.default_rng(1).standard_normal((FACTORS, FEATURES))
    return np.tanh(factors @ mixing / 3) + 0.2 * random.standard_normal((len(factors), FEATURES))


def _documents(factors: Any, random: np.random.Generator) -> Any:
    """Tf-idf of words drawn by Zipf's law. Each factor's sign picks a topic, and its size how often that is used."""
    shape = (len(factors), WORDS_PER_ROW)
    factor = random.integers(FACTORS, size=shape)
    strength = np.take_along_axis(factors, factor, axis=1)
    topic = np.where(random.random(shape) < np.tanh(abs(strength)), 1 + 2 * factor + (strength > 0), 0)
    orders = np.random.default_rng(1).permuted(np.tile(np.arange(WORDS), (1 + 2 * FACTORS, 1)), axis=1)
    words = orders[topic, (WORDS ** random.random(shape)).astype(int) - 1]
    rows = np.repeat(np.arange(len(factors)), WORDS_PER_ROW)
    counts = sparse.csr_matrix((np.ones(words.size), (rows, words.ravel())), (len(factors), WORDS))
    return TfidfTransformer().fit_transform(counts).sorted_indices()


def _rows(count: int, form: str, seed: int) -> Rows:
    random = np.random.default_rng([count, seed])
    factors = random.standard_normal((count, FACTORS))
    X = (_measurements if form in DENSE else _documents)(factors, random).astype(f"float{form[-2:]}")
    a, b, c, d, *_ = factors.T
    value = (a + b / 2 + np.sin(2 * c) + a * d / 2 + 0.3 * random.standard_normal(count)) / 1.45
    centres = np.random.default_rng(2).standard_normal((FACTORS, CLASSES))
    many = (factors @ (centres / np.linalg.norm(centres, axis=0)) + 0.1 * random.gumbel(size=(count, CLASSES))).argmax(
        1
    )
    return Rows(X, 1 * (value > 0), many, value)


@cache
def make(rows: int, form: str) -> Data:
    return Data(_rows(rows, form, 0), _rows(rows, form, 1))
