"""A row of the table of use cases."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from citelens.model.access import Role

VIEWER, MEMBER, ADMIN = Role


@dataclass(frozen=True)
class Case:
    use_case: Callable
    role: Role  # the least that may
    # Given the use case with its context already passed, and some `Things`. Returns all that the user would get.
    call: Callable = lambda use, things: use()
    _: KW_ONLY
    changes: bool = False  # an archived project refuses it
    # It acts on, or shows, more than one project, or everybody's answers in one.
    sweeping: bool = False
    # Its result differs from call to call, as with a new key or the time, so two results cannot be compared.
    varies: bool = False

    @property
    def name(self):
        return f"{self.use_case.__module__.removeprefix('citelens.app.')}.{self.use_case.__name__}"
