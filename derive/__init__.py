"""Say and prove: the notation, the kernel, the prover and the library of claims."""
