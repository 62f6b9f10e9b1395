"""Every limit on what is checked. `docs/limits.md` lists them, and a test keeps it true.

Work is counted in steps, never in seconds, so a verdict does not depend on the machine.
"""

# Claims. Past one of these, a claim is `unread`.
CLAIM_NODES = 20_000  # Symbols and operations in a claim as it is written, hypotheses included.
CLAIM_DEPTH = 150  # Operations inside one another. A sum of n terms is n deep.
CLAIM_DIGITS = 100  # One number, or its numerator or denominator.
CLAIM_EXPONENT = 1_000  # A constant exponent, time or limit of a sum; nested powers multiply.
