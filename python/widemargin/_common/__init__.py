"""Checks and conversions that know no estimator."""
