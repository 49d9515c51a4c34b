"""The parts of `retraining`: the policies, their play on a stream, and the advice."""
