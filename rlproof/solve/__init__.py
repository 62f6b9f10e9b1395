"""The work behind `rlproof solve`. It imports `algos`."""
