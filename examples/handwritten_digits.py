"""Handwritten digits: a kernel beats a hyperplane, and knowing that a shifted digit is the same digit beats both."""

from sklearn.model_selection import train_test_split

import data
from widemargin import SVC, LinearSVC, VirtualSVC

X, X_test, y, y_test = train_test_split(*data.mnist(), test_size=1500, random_state=0)
print(f"{len(X):,} training images and {len(X_test):,} test images")

models = {
    "linear": LinearSVC(C=0.02),
    "RBF kernel": SVC(C=10),
    # Fits once, shifts each support vector by a pixel in four directions, and fits again.
    "RBF kernel and shifts": VirtualSVC(C=10, image_shape=(28, 28)),
}
errors = {name: 1 - model.fit(X, y).score(X_test, y_test) for name, model in models.items()}
for name, error in errors.items():
    print(f"{error:6.1%} wrong: {name}")

predicted = models["RBF kernel and shifts"].predict(X_test)
mistakes = (predicted != y_test).nonzero()[0][:3]
print("\nSome of the remaining mistakes:")
for line in range(4, 26, 2):
    strips = X_test[mistakes].reshape(-1, 28, 28)[:, line]
    print("".join(" .+#"[round(3 * pixel)] for pixel in strips.ravel()).rstrip())
print("".join(f"{y_test[row]}, read as {predicted[row]}".center(28) for row in mistakes).rstrip())
