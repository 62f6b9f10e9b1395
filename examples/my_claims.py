"""Two claims that are not in the library: one true, and one with a slip.

Run `rlproof check examples/my_claims.py`. It proves both links of the first, refutes the second
with a counterexample, and exits with 1.
"""

from derive import A, Chain, Claim, Eq, P, Q, Sum, V, a, gamma, pi, pi_new, r, s, s1

# The mean advantage of another policy is what one step of it gains over V.
one_step_gain = Claim(
    Chain(
        Sum(pi_new(a | s) * A[pi](s, a), a),
        Sum(pi_new(a | s) * Q[pi](s, a), a) - V[pi](s),
        Sum(pi_new(a | s) * P(s1 | s, a) * (r(s, a, s1) + gamma * V[pi](s1)), a, s1) - V[pi](s),
    )
)

# The slip: advantages average to zero under their own policy only.
any_policy_has_zero_advantage = Claim(Eq(Sum(pi_new(a | s) * A[pi](s, a), a), 0))
