"""Every limit on a claim. A larger claim is `unread`, and one that needs more work is `tested`."""

CLAIM_NODES = 20_000  # Symbols and operations in a claim as it is written, hypotheses included.
CLAIM_DEPTH = 150  # Operations inside one another. A sum of n terms is n deep.
CLAIM_DIGITS = 100  # One number, or its numerator or denominator.
CLAIM_EXPONENT = 1_000  # A constant exponent, time or limit of a sum; nested powers multiply.
BUDGET = 8_000  # Steps of the prover's search for one claim. Each lemma has as many of its own.
WORK_PER_HINT = 2_500  # Further steps for each hint of a claim.
FIRST_ATTEMPT = 500  # Steps of the prover before the search for a counterexample has its turn.
