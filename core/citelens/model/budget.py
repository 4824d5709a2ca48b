"""A cap on what live calls may cost, at list price. The workspace has its own, and each project may have one inside."""

from datetime import date
from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from citelens.i18n import _

WARNING_LEVEL = 0.8


class CapPeriod(StrEnum):
    MONTH = "month"
    DAY = "day"


class ShowsMoney(Protocol):
    def show(self, nano: float | None) -> str: ...


class Cap(Struct, frozen=True):
    period: CapPeriod
    since: date  # the period's first day, in the workspace's time zone
    limit: int
    used: int  # includes what calls in flight have reserved
    project: str | None = None  # the name of the project whose own cap it is; None for the workspace's
    is_shared: bool = False  # the workspace's, where that means more than one project's spend

    @property
    def left(self) -> int:
        return max(self.limit - self.used, 0)

    @property
    def nearly_spent(self) -> bool:
        return self.used >= self.limit * WARNING_LEVEL

    def describe(self, currency: ShowsMoney) -> str:
        values = {"used": currency.show(self.used), "limit": currency.show(self.limit)}
        is_monthly = self.period == CapPeriod.MONTH
        if self.project is not None:
            if is_monthly:
                return _("{used} of the {limit} monthly cap of “{name}” is used.", name=self.project, **values)
            return _("{used} of the {limit} daily cap of “{name}” is used.", name=self.project, **values)
        if self.is_shared:
            if is_monthly:
                return _("{used} of the workspace's {limit} monthly cap is used, by all projects.", **values)
            return _("{used} of the workspace's {limit} daily cap is used, by all projects.", **values)
        if is_monthly:
            return _("{used} of the {limit} monthly cap is used.", **values)
        return _("{used} of the {limit} daily cap is used.", **values)
