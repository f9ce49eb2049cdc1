"""Threads, forks, workers, thread limits and memory over a long life."""

import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import threadpoolctl

from processes import MEGABYTES, linux, python
from samples import ESTIMATORS, noisy, output, problem_for
from widemargin import SVC
from widemargin._widemargin import default_threads


@pytest.mark.parametrize("machine", ESTIMATORS)
def test_concurrent_fits_and_predictions_give_the_serial_bits(machine):
    X, y = problem_for(machine(), rows=1500, classes=3)
    X, state = X + 1, np.random.get_state()[1].copy()  # noqa: NPY002
    expected, shared = output(machine().fit(X, y), X), machine().fit(X, y)
    with ThreadPoolExecutor(6) as pool:
        results = [
            *pool.map(lambda _: output(machine().fit(X, y), X), range(6)),
            *pool.map(output, [shared] * 6, [X] * 6),
        ]
    assert all(np.array_equal(result, expected) for result in results)
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def large_fit(model):
    X, y = noisy(4000, 5)
    return model.fit(X, y).decision_function(X)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_child_process_fits_after_its_parent_has(method):
    model = SVC(n_jobs=2)
    expected = large_fit(model)
    with multiprocessing.get_context(method).Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(large_fit, [model]).get(60), expected)


def threads_in_use():
    return default_threads()


def test_joblib_workers_share_the_cores():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)(joblib.delayed(threads_in_use)() for _ in range(2)) == [1, 1]


def test_threadpoolctl_limits_and_restores():
    before = default_threads()
    with threadpoolctl.threadpool_limits(1):
        assert [
            pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "widemargin"
        ] == [1]
    assert default_threads() == before


@linux
@pytest.mark.parametrize(
    ("setup", "environment"),
    [("", {"OMP_NUM_THREADS": "1"}), ("os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])", {})],
)
def test_one_usable_core_starts_no_thread(setup, environment):
    code = f"""
import os, numpy as np
from widemargin import SVC
{setup}
X = np.random.rand(3000, 5)
before = len(os.listdir("/proc/self/task"))
SVC().fit(X, X[:, 0] > 0.5)
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert python(code, **environment) == ["0"]


@pytest.mark.parametrize("machine", ESTIMATORS)
def test_memory_mapped_input_is_read_in_silence(machine, tmp_path, capfd):
    X, y = problem_for(machine())
    for name, array in [("X", X), ("y", y)]:
        np.save(tmp_path / name, array)
    mapped = [np.load(tmp_path / f"{name}.npy", mmap_mode="r") for name in "Xy"]
    np.testing.assert_array_equal(output(machine().fit(*mapped), mapped[0]), output(machine().fit(X, y), X))
    assert capfd.readouterr() == ("", "")


@linux
def test_ten_thousand_fits_do_not_grow_the_process():
    code = """
import numpy as np, widemargin
X = np.random.RandomState(0).rand(60, 4)
def resident_after(count):
    for fit in range(count):
        model = [widemargin.SVC, widemargin.LinearSVC, widemargin.SVR, widemargin.SVDD][fit % 4]()
        model.fit(X, X[:, 0] > 0.5).predict(X)
    return int(open("/proc/self/statm").read().split()[1])
print(resident_after(1000), resident_after(10_000))
"""
    before, after = map(int, python(code))
    assert (after - before) * os.sysconf("SC_PAGE_SIZE") < 2**19


@linux
def test_a_linear_fit_reads_its_input_in_place():
    code = """
import numpy as np
from widemargin import LinearSVC
X = np.random.default_rng(0).standard_normal((200_000, 150), np.float32)
before = megabytes("VmRSS")
LinearSVC(loss="hinge").fit(X, X[:, 0] > X[:, 1] ** 2)
print(megabytes("VmHWM") - before, X.nbytes / 2**20)
"""
    added, size = map(float, python(MEGABYTES + code))
    assert added < size / 2


@linux
def test_a_fit_adds_one_packed_copy_the_cache_and_the_model():
    code = """
import numpy as np
from widemargin import SVC
X = np.random.default_rng(0).standard_normal((6000, 2000), np.float32)
y = X[:, :3].sum(axis=1) > 0
X[:, :3] *= 20
before = megabytes("VmRSS")
model = SVC(cache_size=30, n_jobs=2).fit(X, y)
print(megabytes("VmHWM") - before, X.nbytes / 2**20, model.support_vectors_.nbytes / 2**20)
"""
    added, packed, model = map(float, python(MEGABYTES + code))
    assert added <= packed + 30 + model + 10
