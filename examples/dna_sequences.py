"""DNA sequences: where is a gene spliced?

A kernel can be any function of two sets of samples, so the machine learns from the strings themselves.
"""

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import OneHotEncoder

import data
from widemargin import SVC, LinearSVC


def bases(sequences):
    return np.array(sequences, "S").view("S1").reshape(len(sequences), -1)


def shared_words(these, those):
    """Count the words of one, two and three bases that each two sequences have in the same place."""
    ones = bases(these)[:, None] == bases(those)
    twos = ones[..., :-1] & ones[..., 1:]
    threes = twos[..., :-1] & ones[..., 2:]
    return sum(words.sum(axis=-1, dtype=np.uint8) for words in (ones, twos, threes)) / 60


sequences, test_sequences, y, y_test = train_test_split(*data.splice_sites(), train_size=2000, random_state=0)

model = SVC(kernel=shared_words).fit(sequences, y)
accuracy = model.score(test_sequences, y_test)
print(f"Donor, acceptor or neither: {accuracy:.1%} of {len(test_sequences):,} test sequences are right")

# A linear machine has a weight for each base in each place, and its largest ones find a rule of biology:
# an intron starts with GT, at the donor site, and ends with AG, at the acceptor.
encoder = OneHotEncoder(categories=[list("ACGT")] * 60, handle_unknown="ignore")
linear = LinearSVC(C=0.01).fit(encoder.fit_transform(bases(sequences).astype(str)), y)
motifs = {}
for site in ("donor", "acceptor"):
    weights = linear.coef_[linear.classes_ == site].reshape(60, 4)
    motif = "".join("ACGT"[place.argmax()] if place.max() > 0.7 * weights.max() else "." for place in weights)
    motifs[site] = f"{motif[20:30]}|{motif[30:40]}"
    print(f"{site:>9}: {motifs[site]}")
