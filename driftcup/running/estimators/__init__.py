"""Estimators of scikit-learn and its like, as models that follow a stream."""
