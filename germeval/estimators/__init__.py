"""The scikit-learn face of training, the model and the decision rules."""
