"""Outlier detection: having seen only blocks of text from scanned pages, flag the lines, pictures and graphics.

`nu` is about the share of normal rows that will be flagged, so it sets the rate of false alarms in advance.
"""

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import data
from widemargin import OneClassSVM

measures, is_text = data.page_blocks()
# Sizes span four orders of magnitude, so compare their ratios.
text, others = np.log(measures[is_text]), np.log(measures[~is_text])
text, new_text = train_test_split(text, test_size=0.5, random_state=0)
print(f"Trained on {len(text):,} blocks of text; tested on {len(new_text):,} more, and {len(others)} other blocks")

print("  nu  false alarms  outliers found")
rates = {}
for nu in (0.02, 0.05, 0.1):
    model = make_pipeline(StandardScaler(), OneClassSVM(nu=nu)).fit(text)
    rates[nu] = np.mean(model.predict(new_text) == -1), np.mean(model.predict(others) == -1)
    print(f"{nu:4.2f}{rates[nu][0]:14.1%}{rates[nu][1]:16.1%}")

# The decision function ranks rows from the strangest to the most normal.
truth = np.repeat([True, False], [len(new_text), len(others)])
area = roc_auc_score(truth, model.decision_function(np.vstack([new_text, others])))
print(f"Area under the ROC curve: {area:.3f}")
