"""Satellite pixels: what covers the ground in a Landsat image of Australian farmland?

This is the usual recipe for a kernel machine: scale the features, then fit the RBF kernel. C and gamma are those that
Hsu and Lin (2002) chose for these data, with which they report a test accuracy of 91.3%.
"""

from sklearn.metrics import classification_report
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import data
from widemargin import SVC

X, y = data.landsat("train")
X_test, y_test = data.landsat("test")

model = make_pipeline(MinMaxScaler((-1, 1)), SVC(C=16, gamma=1)).fit(X, y)
print(classification_report(y_test, model.predict(X_test), digits=3))
accuracy = model.score(X_test, y_test)

# With probabilities, a map can leave its doubtful pixels to a visit on foot.
model.set_params(svc__probability=True, svc__random_state=0).fit(X, y)
sure = model.predict_proba(X_test).max(axis=1) > 0.9
accuracy_when_sure = model.score(X_test[sure], y_test[sure])
print(f"Right on {accuracy:.1%} of all pixels")
print(f"Right on {accuracy_when_sure:.1%} of the {sure.mean():.0%} whose probability is over 0.9")
