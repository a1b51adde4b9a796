"""The one error that commands show as a plain message."""


class KitError(Exception):
    """A request that cannot be carried out. The message says why, and what to do."""
