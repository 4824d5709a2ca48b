"""What the doctor found. No result quotes a key, an address or any content."""

from typing import Literal

from msgspec import Struct

from citelens.i18n import N_, _
from citelens.pricing.money import Currency

Verdict = Literal["ok", "note", "failed", "not_checked"]
VERDICTS = {"ok": N_("ok"), "note": N_("note"), "failed": N_("FAILED"), "not_checked": N_("not checked")}
LABELS = {
    "connection": N_("Connection"),
    "model": N_("The model exists"),
    "accepted": N_("The request is accepted"),
    "streams": N_("It streams"),
    "searched": N_("It searched"),
    "offsets": N_("Segments sit at their offsets"),
    "usage": N_("Usage is reported"),
    "price": N_("The price is known"),
    "database": N_("Database"),
    "caps": N_("Spending is capped"),
    "sources": N_("Gemini's sources"),
}


class Check(Struct):
    name: str  # a key of LABELS
    verdict: Verdict
    detail: str = ""


class Section(Struct):
    title: str
    checks: list[Check]


class Report(Struct):
    versions: str
    sections: list[Section]
    cost: int  # as the budget counted it

    @property
    def failures(self) -> int:
        return sum(check.verdict == "failed" for section in self.sections for check in section.checks)

    def summary(self, currency: Currency) -> str:
        verdict = _("Failed checks: {n}.", n=self.failures) if self.failures else _("No check failed.")
        if unchecked := sum(check.verdict == "not_checked" for section in self.sections for check in section.checks):
            verdict += f" {_('Not checked: {n}.', n=unchecked)}"
        return f"{verdict} {_('The budget counted {cost} for the calls.', cost=currency.show(self.cost))}"

    def text(self, currency: Currency) -> str:
        lines = [self.versions]
        for section in self.sections:
            lines += ["", section.title]
            for check in section.checks:
                detail = f": {check.detail}" if check.detail else ""
                lines.append(f"  [{_(VERDICTS[check.verdict])}] {_(LABELS[check.name])}{detail}")
        return "\n".join([*lines, "", self.summary(currency)])
