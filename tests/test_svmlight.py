"""The reader and the writer of data files, against scikit-learn's."""

import bz2
import gzip
import io
import os
import zipfile

import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets

from widemargin.io import dump_svmlight_file, load_svmlight_file, load_svmlight_files

CLEAN = "1 1:0.5 3:-20\n-1 2:1 100000:0.001\n2\n"
SPELLINGS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(" ", "\t"),
    "padding": "  " + CLEAN.replace(" ", "   ").replace("\n", " \t\n").replace(":", ": "),
    "commas": CLEAN.replace(" ", ",").replace("2\n", "2,,\n"),
    "semicolons": CLEAN.replace(" ", "; "),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "comments": "# 1 2:3, caf\xe9\n" + CLEAN.replace("\n", "#a:b\n"),
    "latin-1 comment": b"# caf\xe9\n" + CLEAN.encode(),
    "numbers": "+1.0 01:.5 +3:-2E+01\n-1e0 2:1. 1e+05:1D-3\n2.000\n",
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "unsorted": "1 3:-20 1:0.5\n-1 100000:0.001 2:1\n2\n",
    "qid": "1 qid:3 1:0.5 3:-20\n-1 qid:3 2:1 100000:0.001\n2 qid:4\n",
    "byte-order marks": "\ufeff" + CLEAN.replace("-1 ", "\ufeff-1 "),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "gzip": gzip.compress(CLEAN[:9].encode()) + gzip.compress(CLEAN[9:].encode()),
}


def load(text, **options):
    return load_svmlight_file(io.BytesIO(text if isinstance(text, bytes) else text.encode()), **options)


def dumped(*arguments, dump=dump_svmlight_file, **options):
    file = io.BytesIO()
    dump(*arguments, file, **options)
    return file.getvalue()


def assert_same(ours, theirs):
    for mine, other in zip(ours, theirs, strict=True):
        assert type(mine) is type(other)
        if sparse.issparse(mine):
            assert (mine.shape, mine.dtype, (mine != other).nnz) == (other.shape, other.dtype, 0)
        else:
            assert list(mine) == list(other)


def random_rows(rows=50, seed=0):
    random = np.random.RandomState(seed)
    X = random.randn(rows, 12) * 10.0 ** random.randint(-9, 9, (rows, 12)) * (random.rand(rows, 12) < 0.5)
    X[:, 3], X[1] = random.randint(-3, 3, rows), 0
    return X, random.randn(rows)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_like_the_clean_file(spelling):
    assert_same(load(SPELLINGS[spelling]), datasets.load_svmlight_file(io.BytesIO(CLEAN.encode())))


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize(
    "options",
    [{}, {"zero_based": True}, {"n_features": 20}, {"dtype": np.float32}, {"dtype": np.int64}, {"query_id": True}],
    ids=str,
)
def test_options_act_as_in_scikit_learn(options, zero_based):
    text = dumped(*random_rows(), dump=datasets.dump_svmlight_file, zero_based=zero_based, query_id=np.arange(50) // 7)
    assert_same(load(text, **options), datasets.load_svmlight_file(io.BytesIO(text), **options))


def test_parts_hold_each_line_once():
    text = dumped(*random_rows(6))
    for cut in range(1, len(text), 3):
        parts = [load(text, n_features=12, **part) for part in ({"length": cut}, {"offset": cut, "length": 9})]
        parts.append(load(text, n_features=12, offset=cut + 9))
        assert_same(parts[0], datasets.load_svmlight_file(io.BytesIO(text), n_features=12, length=cut))
        assert_same([sparse.vstack([X for X, _ in parts]), np.concatenate([y for _, y in parts])], load(text))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_multilabel_files_go_both_ways(container):
    X, _ = random_rows()
    Y = np.random.RandomState(0).rand(50, 4) < 0.4
    Y[1] = False
    text = dumped(X, container(Y), multilabel=True)
    assert_same(load(text, multilabel=True), datasets.load_svmlight_file(io.BytesIO(text), multilabel=True))
    assert load(text, multilabel=True)[1] == [tuple(np.flatnonzero(row)) for row in Y]


@pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_scikit_learn_reads_back_every_bit(container, dtype):
    X, y = random_rows()
    X, queries = X.astype(dtype), np.arange(50) * 2**40
    text = dumped(container(X), y, query_id=queries, comment="caf\xe9\rsecond line")
    read = datasets.load_svmlight_file(io.BytesIO(text), query_id=True)
    assert_same(read, [type(read[0])(X, dtype=float), y, queries])


def test_short_numbers_are_written_as_scikit_learn_writes_them():
    X, y = np.array([[1, 0, 0.25], [0, 0, 0], [0, -3, 1234567.5]]), np.array([1, -1, 3])
    for zero_based in (True, False):
        theirs = dumped(X, y, dump=datasets.dump_svmlight_file, zero_based=zero_based)
        assert dumped(X, y, zero_based=zero_based) == theirs


def test_columns_stay_in_place():
    X = np.array([[0.0, 5, 7]])
    assert (load(dumped(X, [1]))[0].toarray() == X).all()
    train, _, test, _ = load_svmlight_files([io.BytesIO(b"1 0:5 2:7"), io.BytesIO(b"1 1:5 2:7")])
    assert (train.toarray().tolist(), test.toarray().tolist()) == ([[5, 0, 7]], [[0, 5, 7]])


@pytest.mark.parametrize("name", ["data", "data.gz", "data.bz2"])
def test_paths_and_descriptors(tmp_path, name):
    X, y = random_rows()
    dump_svmlight_file(X, y, tmp_path / name)
    assert_same(load_svmlight_file(tmp_path / name), datasets.load_svmlight_file(tmp_path / name))
    if name != "data.bz2":
        with open(tmp_path / name, "rb") as file:
            assert (load_svmlight_file(file.fileno())[0].toarray() == X).all()


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_many_chunks_on_any_number_of_threads(tmp_path, line_end):
    X, y = random_rows(12_000)
    text = dumped(X, y, n_jobs=3)
    assert text == dumped(X, y, n_jobs=1)
    lines = text.splitlines()
    (tmp_path / "data").write_bytes(line_end.join(lines))
    lines[9000:11_000:500] = [b"1 1:?"] * 4
    (tmp_path / "bad").write_bytes(line_end.join(lines))
    for n_jobs in (1, 3):
        read, labels = load_svmlight_file(tmp_path / "data", n_jobs=n_jobs)
        assert (read.toarray() == X).all()
        assert (labels == y).all()
        with pytest.raises(ValueError, match="bad, line 9001: "):
            load_svmlight_file(tmp_path / "bad", n_jobs=n_jobs)


def test_extreme_but_legal_files():
    X, _ = load("1 1:1e-320 2147483646:1.7e308")
    assert (X.shape, X.data.tolist()) == ((1, 2147483646), [1e-320, 1.7e308])
    assert dumped(X, [1], zero_based=False) == b"1 1:1e-320 2147483646:1.7e+308\n"
    assert load("1 " + " ".join(f"{index}:1" for index in range(100_000, 0, -1)))[0].nnz == 100_000
    assert load("# nothing\n")[0].shape == (0, 1)


def spreadsheet():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    return file.getvalue()


REFUSED = [
    ("1 1:1\n\n1 4294967297:1", 'line 3: "4294967297:1" has an index above the limit of 2147483646'),
    ("1 1:nan", 'line 1: "1:nan" has a value that is not a finite number'),
    ("1 1:1e999", '"1:1e999" has a value'),
    ("1 1:1_0", '"1:1_0" has a value'),
    ("1 2:?", '"2:\\?" has a value'),
    ("1 2: 3:1", '"2:" has a value'),
    ("1 1:1 0.5", '"0.5" is not an index:value pair'),
    ("1 0.5", 'line 1: cannot read "0.5"'),
    ("1 2:1 1:1 2:5", '"2:5" repeats an index'),
    ("1 -1:1", "below the first, 0"),
    ("1 1.5:1", "not a whole number"),
    ("1 qid:a", "qid"),
    ("cat 1:1", '"cat" is not a finite number'),
    ("1:1 2:1", "no label"),
    ("1 1:0,5 2:0,25", "decimal point"),
    ("1,2 1:1", "multilabel"),
    ("label,height,weight\n1,2,3", "CSV"),
    ("1,0.5,2027-01-01 10:30:00\n", "CSV"),
    ('"y";"x"\n', "CSV"),
    ("1\t0.5\t0.25\n", "CSV or another plain table"),
    ("@RELATION iris\n", "ARFF"),
    ("svm_type c_svc\n", "model file"),
    (spreadsheet(), "spreadsheet"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "spreadsheet"),
    (CLEAN.encode("utf-16-le"), "UTF-16"),
    (bz2.compress(CLEAN.encode()), "bzip2"),
    (gzip.compress(CLEAN.encode())[:-5], "cut short"),
]


@pytest.mark.parametrize(("text", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_bad_files_name_their_fault(text, message):
    with pytest.raises(ValueError, match=message):
        load(text)


def test_a_line_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="limit of 256 MiB"):
        load(gzip.compress(b"1" * 2**20) * 300)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"zero_based": False}, "below the first, 1"),
        ({"n_features": 2}, "contains 3 features"),
        ({"offset": 1}, "n_features is required"),
        ({"query_id": True}, "1 of the 2 rows"),
        ({"dtype": np.float32}, "too large for float32"),
    ],
)
def test_options_that_do_not_suit_the_file(options, message):
    with pytest.raises(ValueError, match=message):
        load("1 qid:1 0:1\n1 2:1e100\n", **options)


def test_a_failed_dump_leaves_the_file_as_it_was(tmp_path):
    (tmp_path / "data").write_text("earlier")
    for X, y, message in [([[np.nan]], [1], "NaN"), ([[1]], [1, 2], "same"), ([[1]], [[1, 2]], "shape")]:
        with pytest.raises(ValueError, match=message):
            dump_svmlight_file(X, y, tmp_path / "data", comment="new")
    assert (os.listdir(tmp_path), (tmp_path / "data").read_text()) == (["data"], "earlier")


def test_errors_of_files_pass_through(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        load_svmlight_file(tmp_path / "missing")
    with pytest.raises(FileNotFoundError, match="missing"):
        dump_svmlight_file([[1]], [1], tmp_path / "missing" / "data")
    with pytest.raises(TypeError, match="binary"):
        load_svmlight_file(io.StringIO(CLEAN))
    with pytest.raises(TypeError, match="bytes"):
        dump_svmlight_file([[1]], [1], io.StringIO())
