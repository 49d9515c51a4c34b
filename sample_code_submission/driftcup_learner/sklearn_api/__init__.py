"""The learner as scikit-learn estimators."""
