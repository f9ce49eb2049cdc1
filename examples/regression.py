"""Regression: how strong will concrete be, given its recipe and its age?

A search chooses C and gamma, and `probability=True` puts an interval around each prediction.
"""

import numpy as np
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

import data
from widemargin import SVR, LinearSVR
from widemargin.model_selection import GridSearchCV

X, strength = data.concrete()
X[:, -1] = np.log(X[:, -1])  # concrete hardens quickly at first, and then slowly
X, X_test, y, y_test = train_test_split(X, strength, random_state=0)
scaler = StandardScaler().fit(X)
X, X_test = scaler.transform(X), scaler.transform(X_test)

# epsilon is in the units of y: errors under 1 MPa cost nothing.
grid = {"C": [10, 30, 100, 300, 1000], "gamma": [0.01, 0.03, 0.1, 0.3]}
search = GridSearchCV(SVR(epsilon=1), grid).fit(X, y)
model = SVR(epsilon=1, probability=True, random_state=0, **search.best_params_).fit(X, y)

error = root_mean_squared_error(y_test, model.predict(X_test))
linear_error = root_mean_squared_error(y_test, LinearSVR(epsilon=1).fit(X, y).predict(X_test))
print(f"The search chose {search.best_params_}")
print(f"Root mean square error: {error:.1f} MPa; a linear machine's is {linear_error:.1f}")

lower, upper = model.predict_interval(X_test, coverage=0.9)
covered = np.mean((lower <= y_test) & (y_test <= upper))
print(f"The 90% intervals hold {covered:.0%} of the test strengths. For example:")
for row in range(3):
    print(f"  predicted {lower[row]:4.1f} to {upper[row]:4.1f} MPa, measured {y_test[row]:4.1f}")
