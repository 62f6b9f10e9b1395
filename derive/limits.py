"""Every limit on a claim. Past one, the claim is `unread`."""

CLAIM_NODES = 20_000  # Symbols and operations in a claim as it is written, hypotheses included.
CLAIM_DEPTH = 150  # Operations inside one another. A sum of n terms is n deep.
CLAIM_DIGITS = 100  # One number, or its numerator or denominator.
CLAIM_EXPONENT = 1_000  # A constant exponent, time or limit of a sum; nested powers multiply.
