"""Say and prove: the notation, the kernel, the prover and the library of claims.

`from derive import Claim, Eq, Sum, V, pi, s` gives what a claim is written with. The names load
on first use, so importing a subpackage costs no more than that subpackage.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
