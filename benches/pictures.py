"""Draws docs/displays.png from data that scikit-learn ships."""

from pathlib import Path

from matplotlib import pyplot
from sklearn.datasets import load_diabetes, load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widemargin import SVC, SVR
from widemargin.model_selection import GridSearchCV
from widemargin.plots import MarginDisplay, SearchDisplay, TubeDisplay

figure, (left, middle, right) = pyplot.subplots(1, 3, figsize=(13, 4), layout="constrained")

wine = load_wine(as_frame=True)
X, y = wine.data[["alcohol", "flavanoids"]], wine.target.eq(1).map({True: "cultivar 2", False: "others"})
MarginDisplay.from_estimator(make_pipeline(StandardScaler(), SVC(C=3)).fit(X, y), X, y, ax=left)
left.set_title("SVC on wines")

diabetes = load_diabetes(as_frame=True, scaled=False)
X, y = diabetes.data[["bmi"]][:120], diabetes.target[:120].rename("progression")
TubeDisplay.from_estimator(
    make_pipeline(StandardScaler(), SVR(C=100, epsilon=70, gamma=0.3)).fit(X, y), X, y, ax=middle
)
middle.set_title("SVR on diabetes")

SearchDisplay.from_search(GridSearchCV(make_pipeline(StandardScaler(), SVC())).fit(wine.data, wine.target), ax=right)
right.set_title("The default grid on wines")

figure.savefig(Path(__file__).parent.parent / "docs" / "displays.png", dpi=100)
