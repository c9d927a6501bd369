"""The one error that every interface shows to the user as it stands."""


class InputError(ValueError):
    """Something the user can mend. The message names the cause and the way out, in plain text."""
