"""From the tokens of a formula to chains of parsed sides. Nothing here has a meaning yet."""
