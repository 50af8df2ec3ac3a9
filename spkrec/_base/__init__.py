"""What every estimator shares: the contract for X, parallel mapping and base classes."""
