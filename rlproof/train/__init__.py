"""The work behind `rlproof train`. All but `catalogue` import `algos`."""
