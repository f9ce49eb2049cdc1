"""Data files in svmlight format, with scikit-learn's interface."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils import check_array

from .._common.features import FLOATS, readable
from .._common.samples import csr
from .._common.types import Data, Matrix
from .._widemargin import VERSION
from .._widemargin.text import read_samples, write_samples
from ._files import File, destination, origin


def load_svmlight_file(
    f: File | int,
    *,
    n_features: int | None = None,
    dtype: DTypeLike = np.float64,
    multilabel: bool = False,
    zero_based: bool | Literal["auto"] = "auto",
    query_id: bool = False,
    offset: int = 0,
    length: int = -1,
    n_jobs: int | None = None,
) -> tuple[Any, ...]:
    """Read lines of ``label index:value ...`` in parallel.

    Parameters
    ----------
    f : path, binary file or file descriptor
        It may be gzipped. A path that ends in ".bz2" is decompressed too.
    n_features : int or None, default=None
        The number of columns; by default the least that will do.
    dtype : data type, default=np.float64
        That of X.
    multilabel : bool, default=False
        Whether a row has any number of labels, joined by commas.
    zero_based : bool or "auto", default="auto"
        Whether the first column has index 0, and not 1. "auto" asks whether the file has an index 0, so two files may
        be read differently: give the base, or read a model's files together with `load_svmlight_files`.
    query_id : bool, default=False
        Whether to return each row's ``qid``.
    offset, length : int, default=0 and -1
        Read only the lines that start after byte `offset`, up to and at byte ``offset + length``. This needs
        `n_features`, and "auto" then means zero-based.
    n_jobs : int or None, default=None
        The number of threads; by default every core.

    Returns
    -------
    X : CSR matrix of shape (n_samples, n_features)
        The rows.
    y : ndarray of shape (n_samples,), or a list of sorted tuples if `multilabel`
        The labels or targets.
    query_id : ndarray of shape (n_samples,)
        Only if asked for. It is empty if no row has one.

    Raises
    ------
    ValueError
        With the file, line and token, for a value that is not a finite number, a repeated index, or other damage.

    Examples
    --------
    >>> from io import BytesIO
    >>> from widemargin.io import load_svmlight_file
    >>> X, y = load_svmlight_file(BytesIO(b"1 1:0.5\\n-1 2:3\\n"))
    >>> X.toarray().tolist(), y.tolist()
    ([[0.5, 0.0], [0.0, 3.0]], [1.0, -1.0])
    """
    return tuple(
        load_svmlight_files(
            [f],
            n_features=n_features,
            dtype=dtype,
            multilabel=multilabel,
            zero_based=zero_based,
            query_id=query_id,
            offset=offset,
            length=length,
            n_jobs=n_jobs,
        )
    )


def load_svmlight_files(
    files: Iterable[File | int],
    *,
    n_features: int | None = None,
    dtype: DTypeLike = np.float64,
    multilabel: bool = False,
    zero_based: bool | Literal["auto"] = "auto",
    query_id: bool = False,
    offset: int = 0,
    length: int = -1,
    n_jobs: int | None = None,
) -> list[Any]:
    """Read several files with one index base and one width.

    Parameters
    ----------
    files : iterable of paths, binary files or file descriptors
        The files.
    n_features, dtype, multilabel, zero_based, query_id, offset, length, n_jobs : optional
        As for `load_svmlight_file`.

    Returns
    -------
    list
        ``[X1, y1, X2, y2, ...]``, or with `query_id`, ``[X1, y1, q1, X2, ...]``.
    """
    if isinstance(files, str | os.PathLike) or hasattr(files, "read"):
        raise TypeError("load_svmlight_files takes a list of files.")
    if zero_based not in (True, False, "auto"):
        raise ValueError(f"zero_based must be True, False or 'auto'. Got {zero_based!r}.")
    if offset < 0:
        raise ValueError(f"offset must not be negative. Got {offset}.")
    is_part = offset > 0 or length > 0
    if is_part and n_features is None:
        raise ValueError("n_features is required when offset or length is specified.")
    tables = [read_samples(origin(file, offset, length), multilabel, int(not zero_based), n_jobs) for file in files]
    if zero_based == "auto" and not is_part and all(table["indices"].min(initial=1) for table in tables):
        for table in tables:
            table["indices"] -= 1
            table["width"] -= 1
    least = max([1, *(table["width"] for table in tables)])
    if n_features is not None and n_features < least:
        raise ValueError(f"n_features was set to {n_features}, but input file contains {least} features")
    results = []
    for table in tables:
        X = _features(table, n_features or least, dtype)
        results += [X, _label_tuples(table) if multilabel else table["labels"]]
        if query_id:
            if len(table["queries"]) not in (0, X.shape[0]):
                raise ValueError(f"Only {len(table['queries'])} of the {X.shape[0]} rows have a qid.")
            results.append(table["queries"])
    return results


def _features(table: dict[str, Any], width: int, dtype: DTypeLike) -> Matrix:
    values, starts = table["values"], table["starts"]
    try:
        with np.errstate(over="raise", invalid="raise"):
            values = values.astype(dtype, copy=False)
    except FloatingPointError:
        raise ValueError(f"The file holds a value too large for {np.dtype(dtype)}: {abs(values).max()}.") from None
    if len(values) < 2**31:  # or else SciPy would widen the indices to match
        starts = starts.astype(np.int32)
    X = csr((values, table["indices"], starts), shape=(len(starts) - 1, width))
    X.has_canonical_format = True
    return X


def _label_tuples(table: dict[str, Any]) -> list[tuple[float, ...]]:
    labels = iter(table["labels"].tolist())
    return [tuple(sorted(islice(labels, count))) for count in table["label_counts"].tolist()]


def dump_svmlight_file(
    X: Data,
    y: Data,
    f: File,
    *,
    zero_based: bool = True,
    comment: str | bytes | None = None,
    query_id: Data = None,
    multilabel: bool = False,
    n_jobs: int | None = None,
) -> None:
    """Write lines of ``label index:value ...`` in parallel. Every number reads back exactly.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The rows.
    y : array-like or sparse matrix of shape (n_samples,), or (n_samples, n_labels) if `multilabel`
        The labels or targets, as numbers.
    f : path or binary file
        A path is replaced wholly or not at all, and is compressed if it ends in ".gz" or ".bz2".
    zero_based : bool, default=True
        Whether the first column has index 0, and not 1. LIBLINEAR needs False. If that column is empty, the first row
        gets ``0:0``, so that a reader which guesses the base keeps the columns in place.
    comment : str, bytes or None, default=None
        Text for the top of the file. LIBSVM and LIBLINEAR cannot read it.
    query_id : array-like of shape (n_samples,), default=None
        Each row's ``qid``.
    multilabel : bool, default=False
        Whether y has a column for each label, which is not zero in the rows that have it.
    n_jobs : int or None, default=None
        The number of threads; by default every core.
    """
    X = check_array(X, accept_sparse="csr", dtype=FLOATS, ensure_all_finite=False, input_name="X")
    y = check_array(y, accept_sparse="csr", dtype=np.float64, ensure_2d=multilabel, input_name="y")
    if query_id is not None:
        given = np.ravel(query_id)
        query_id = given.astype(np.int64)
        if given.dtype.kind not in "US" and (query_id != given).any():
            raise ValueError("query_id must hold integers.")
    targets = readable(y.reshape(-1, 1) if y.ndim == 1 else y), multilabel, query_id
    with destination(f) as out:
        write_samples(out, _comment_lines(comment, zero_based), readable(X), targets, int(not zero_based), n_jobs)


def _comment_lines(comment: str | bytes | None, zero_based: bool) -> bytes:
    if not comment:
        return b""
    text = comment.decode("ascii") if isinstance(comment, bytes) else comment
    if "\0" in text:
        raise ValueError("comment string contains NUL byte")
    lines = [f"Written by widemargin {VERSION}", f"Column indices are {'zero' if zero_based else 'one'}-based"]
    return "".join(f"# {line}\n" for line in [*lines, *text.splitlines()]).encode()
