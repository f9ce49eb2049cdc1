"""Handwritten digits: the same model from widemargin and from scikit-learn, timed side by side."""

import time
from functools import partial

import sklearn.svm
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import widemargin


def best_time(work):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


X, X_test, y, y_test = train_test_split(*load_digits(return_X_y=True), random_state=0)
print(f"Digits: {len(X)} training rows, {len(X_test)} test rows, {X.shape[1]} features, 10 classes")
print(f"{'':14}{'accuracy':>10}{'fit':>12}{'predict':>12}")
for name, model in [("scikit-learn", sklearn.svm.SVC()), ("widemargin", widemargin.SVC())]:
    fit = best_time(partial(model.fit, X, y))
    predict = best_time(partial(model.predict, X_test))
    print(f"{name:14}{model.score(X_test, y_test):10.4f}{fit * 1e3:9.2f} ms{predict * 1e3:9.2f} ms")
