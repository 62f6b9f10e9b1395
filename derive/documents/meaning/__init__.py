"""Give parsed formulas their meanings, as terms of the language."""
