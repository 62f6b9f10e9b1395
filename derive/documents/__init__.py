"""Read documents: find their steps, and give each step its plausible meanings as claims."""
