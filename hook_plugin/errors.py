"""Failures that a user can act on."""


class HookmemError(Exception):
    """Its message names the cause and the fix, and is shown without a traceback."""


class ConfigError(HookmemError):
    """A setting is wrong. Work waits until it is put right."""


class StoreError(HookmemError):
    """A database cannot be used right now. Work waits, so nothing is lost."""


class DamagedStore(StoreError):
    """A database's file is spoilt or gone. `hookmem doctor --repair` rebuilds it."""


# What a flaw in our own code raises on odd input. Trying again would not help.
FLAWS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class TranscriptError(HookmemError):
    """One transcript cannot be read. The others go on."""


class NoteError(HookmemError):
    """One note cannot be read. The others go on."""


class SyncError(HookmemError):
    """The remote, or a file in it, cannot be used. Local memory is whole."""


class ModelUnavailable(HookmemError):
    """The embedding model cannot be had. Everything works from keywords meanwhile."""


def reason_of(error: Exception) -> str:
    """For an OSError, without its number and path."""
    return getattr(error, "strerror", None) or str(error)


def explained(error: OSError) -> str:
    """For one that no caller had better words for."""
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{reason_of(error)}. Check the path and its permissions."
