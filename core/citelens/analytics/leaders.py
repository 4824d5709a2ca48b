"""The leaderboard, the calls that are left out of it, and the prompts on which we are missing."""

from citelens.analytics.citations import Citations
from citelens.analytics.duck import literals
from citelens.model.citations import Gap, LeftOut, PromptRates, Standing
from citelens.store import findings
from citelens.text.mentions import Scanner


def leading_rows(scope: Citations, containing: str, most: int | None) -> list[Standing]:
    """Every brand, or the first domains and one more, which tells that the list goes on."""
    if scope.by == "brand":
        return scope.standings()
    if most is None:
        return scope.standings(containing=containing)
    return scope.standings([name for name, _rate in scope.ranking(most + 1, containing=containing)])


def left_out(scope: Citations) -> LeftOut:
    terms = Scanner(scope.snapshot.brands).terms
    in_use = {scan_id for month in scope.snapshot.manifest.months.values() for scan_id in month.scans}
    outdated = [each for each, had in findings.scans(scope.database, in_use).items() if not had.issuperset(terms)]
    conditions = (
        "status IN ('failed', 'unknown')",
        "status = 'blocked'",
        "status = 'cut_off'",
        "status = 'complete' AND NOT sources_kept AND removed IS DISTINCT FROM 'deleted'",
        "counted",
        f"counted AND removed ISNULL AND scan_id IN ({literals(outdated)})",
    )
    counts = ", ".join(f"sum(calls) FILTER ({condition})" for condition in conditions)
    found = scope.rows(f"SELECT {counts} FROM $call_sums WHERE {scope.where()} AND {scope.prompt_condition}")[0]
    failed, blocked, cut_off, without_sources, counted, awaiting = (value or 0 for value in found)
    return LeftOut(failed, blocked, cut_off, without_sources, counted - scope.totals.answers, awaiting)


def gaps(rates: PromptRates, own: set[str]) -> list[Gap]:
    """Prompts where a competitor is cited and we certainly are not, worst first."""
    found = [
        Gap(prompt, dict(sorted(rivals.items(), key=lambda item: (-item[1], item[0]))))
        for prompt, cited in rates.items()
        if own.isdisjoint(cited) and (rivals := {name: least for name, (least, _most) in cited.items() if least})
    ]
    return sorted(found, key=lambda gap: -round(sum(gap.rivals.values()), 9))
