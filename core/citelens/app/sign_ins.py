"""Who a sign-in belongs to, and whether it has been signed out since.

A browser's sign-in is a signed cookie, which a tab reads once, when it opens. So signing out has to be remembered here.
"""

import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from citelens import clock
from citelens.app import access
from citelens.demo.opening import configured_workspace
from citelens.errors import StorageError
from citelens.model.access import Role
from citelens.settings import Settings
from citelens.store import sign_outs

# The latest that this process knows, which still holds while the database is away.
_cut_offs: dict[str, int] = {}
_lock = threading.Lock()


def _remember(author: str, cut_off: int) -> int:
    with _lock:
        _cut_offs[author] = max(_cut_offs.get(author, 0), cut_off)
        return _cut_offs[author]


@dataclass(frozen=True)
class SignIn:
    settings: Settings
    author: str  # empty if the address cannot be believed
    role: Role | None  # None: not on the allow-list, or not verified
    issued_at: int

    @classmethod
    def from_claims(cls, settings: Settings, claims: Mapping[str, object]) -> "SignIn":
        email, verified, issued = claims.get("email"), claims.get("email_verified"), claims.get("iat")
        return cls(
            settings,
            str(email).lower() if access.is_believed(settings, email, verified) else "",
            access.role_of(settings, email, verified),
            int(issued * clock.SECOND) if isinstance(issued, int | float) else 0,
        )

    def cut_off(self) -> int:
        """This sign-in has ended if it was issued no later. It changes whenever its author signs out."""
        stored = 0
        with suppress(StorageError):
            stored = sign_outs.cut_off(configured_workspace(self.settings).db, self.author)
        return _remember(self.author, stored)

    def is_in_force(self) -> bool:
        return self.role is not None and self.issued_at > self.cut_off()

    def end(self) -> None:
        cut_off = _remember(self.author, max(self.issued_at, self.cut_off() + 1))
        with suppress(StorageError):
            sign_outs.move_cut_off(configured_workspace(self.settings).db, self.author, cut_off)
