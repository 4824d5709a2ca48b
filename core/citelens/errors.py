"""The errors that users see. Each message is a clear sentence that names the cause."""


class CitelensError(Exception):
    """Something the user can put right. Interfaces show the message and no traceback."""


class UnreadableError(CitelensError):
    """A response or file that cannot be read."""


class OverBudgetError(CitelensError):
    """A cap refused a call before anything was spent."""

    may_pass = False  # calls in flight hold reservations under that cap, and may yet cost less


class OverProjectCapError(OverBudgetError):
    """It was the project's own cap, and not the workspace's."""


class ProjectClosedError(OverBudgetError):
    """The project was archived or deleted, so it may spend nothing."""


class StorageError(CitelensError):
    """The database or the disk refused."""


class SnapshotGoneError(StorageError):
    """The files that a request's figures came from were removed or damaged under it. It can start over."""


class NotAllowedError(CitelensError):
    """The role, or the project's state, does not allow it."""


class NotFoundError(CitelensError):
    """It does not exist, or whoever asks may not know that it does. The two must look alike."""
