"""Every limit on the search. Work is counted in entries of tables, never in seconds."""

# The search for a counterexample.
BUDGET = 40  # Rounds of local search, after the random cases.
ROUND_OPERATIONS = 2_000  # Operations on tables in one round. A larger claim gets fewer rounds.
BATCH_ENTRIES = 2_000_000  # Numbers computed for one batch of cases. Larger cases are left out.
EXACT_ENTRIES = 200_000  # Numbers computed to confirm one case without rounding.
FAILURES = 8  # Sizes and times at which a claim cannot be evaluated, before the search ends.
CONFIRMATIONS = 12  # Violations seen in floats that are tried without rounding, for one claim.
SHRINKING_ROUNDS = 60  # Batches of simpler cases that are tried on one counterexample.
SET_SIZE = 40  # Elements of a set in a case, even if the claim names a larger number.
UNKNOWNS = 100  # Entries that are solved for, so that a case meets the equations it must.
