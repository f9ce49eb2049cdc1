"""The classes that the estimators extend."""
