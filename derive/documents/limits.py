"""Every limit on a document. Past one, a formula is `unread` or the file is refused."""

FILE_BYTES = 20_000_000  # One file. A notebook's pictures count.
INPUT_DEPTH = 20  # Files that \input one another.
INPUT_FILES = 2_000  # Uses of \input and \usepackage in one document.
ROOT_LEVELS = 4  # Folders above a chapter in which its root file is looked for.
MACRO_DEPTH = 50  # Macros that expand to macros.
MACRO_TOKENS = 20_000  # Tokens that one use of a macro may produce.
EXPANSION_FACTOR = 30  # Tokens that all macros may produce, for each token of the sources.
FORMULA_TOKENS = 20_000  # One display, with its macros expanded.
NESTING = 40  # Brackets and braces inside one another.
SIDE_TOKENS = 1_000  # One side of a step.
DIGITS = 30  # One number.
EXPONENT = 64  # A number used as an exponent, a time or the limit of a sum.
TERM_NODES = 4_000  # The work of giving one step a meaning, definitions included.
TERM_DEPTH = 120  # Operations inside one another, in the meaning of one step.
ATTEMPTS = 48  # Combinations of meanings tried for one step.
READINGS = 16  # Different readings checked for one step.
HYPOTHESES = 6  # Nearby hypotheses that one step may use.
PROOFS = 3  # Readings or repairs of one step for which a proof is sought.
SECOND_SEARCH = 1_500  # Steps of proof search for any but the likeliest reading.
LEMMAS = 6  # Earlier steps that one step's proof may use.
REPAIRS = 60  # Small edits tried on a refuted step.
