"""What can go wrong, apart from a verdict."""


class InputError(ValueError):
    """A target, a file or a setting cannot be used. The message names the cause and the place."""


class InternalError(RuntimeError):
    """rlproof cannot vouch for a verdict, as when the kernel and the evaluator disagree."""
