"""Every limit on the evaluator. Past one, a term cannot be evaluated and the claim is `unread`."""

# The evaluator.
COMPILED_TERMS = 60_000  # Subterms of one claim, with definitions and finite sums written out.
CASE_ENTRIES = 50_000_000  # Numbers computed for one case.
RANGE_TERMS = 2_000  # Terms of one finite sum or product over time.
MONOMIALS = 2_000  # Products that one series or expectation expands into.
ORDERINGS = 4_000  # Orders of the times in those products, all told.
RECURSION_STEPS = 200  # Steps for which a sequence that a hypothesis defines is followed.
LIMIT_ENTRIES = 20_000  # Numbers computed to decide a limit or an O(·) exactly.
EXACT_BITS = 20_000  # Bits of a fraction. A longer one becomes an interval.
