"""Text categorisation: did the writer of a review like the film?

Text has many sparse features, so a linear machine does well, and its weights can be read as words.
"""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split

import data
from widemargin import LinearSVC

reviews, test_reviews, y, y_test = train_test_split(*data.film_reviews(), test_size=5000, random_state=0)

vectoriser = TfidfVectorizer(sublinear_tf=True)
X, X_test = vectoriser.fit_transform(reviews), vectoriser.transform(test_reviews)
print(f"{X.shape[0]:,} reviews, {X.shape[1]:,} different words")

model = LinearSVC(C=0.3).fit(X, y)
accuracy = model.score(X_test, y_test)
print(f"Test accuracy: {accuracy:.1%}")

# A positive weight speaks for classes_[1], which is "good".
words = vectoriser.get_feature_names_out()[model.coef_[0].argsort()]
print("Most damning:", ", ".join(words[:8]))
print("Most glowing:", ", ".join(words[::-1][:8]))

# The L1 penalty sets most weights to zero.
small = LinearSVC(C=0.3, penalty="l1").fit(X, y)
print(f"With only {(small.coef_ != 0).sum():,} of the words: {small.score(X_test, y_test):.1%}")

for review in ["Two hours that I will never get back. Dull.", "A quiet, funny film that I have seen three times."]:
    print(f"{model.predict(vectoriser.transform([review]))[0]:>4}: {review}")
