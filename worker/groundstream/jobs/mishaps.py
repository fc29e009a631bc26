"""The two ways in which a process fails to answer."""


class Overrun(Exception):
    """Its time ran out, and it was killed."""


class Crash(Exception):
    """It ended by itself. The message says how."""
