"""Methods that learn with an approximator or a regressor."""
