"""How citation rates changed between two periods.

Like is compared with like: a *pair* is the answers to one prompt from one model, in both periods. Whatever only one
period has is left out, so a change in what was asked, or of whom, is never a change in who is cited.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from citelens.analytics.citations import DIGITS, Citations
from citelens.analytics.duck import limit_to, literals
from citelens.analytics.intervals import ALPHA, alpha_shares, paired_change
from citelens.model.calls import NO_PROMPT
from citelens.model.citations import Change, ModelMix
from citelens.model.selection import Selection


class _Sums(Struct):
    """Of one name's per-prompt differences: each pair is their sum and the sum of their squares."""

    sure: tuple[float, float] = (0, 0)
    # If the answers that only may cite it did so only before, and only now.
    least: tuple[float, float] = (0, 0)
    most: tuple[float, float] = (0, 0)
    is_unknown: bool = False  # it has such answers, and no others


class Comparison:
    def __init__(self, current: Citations, earlier: Selection) -> None:
        self._current = current
        self._boundaries = (*current.span(earlier), current.start, current.end)
        before, since = current.where(current.span(earlier)), current.where()
        self._later = f"({since})"
        self._either = f"(({before}) OR ({since}))"
        # Prompts weigh the same, and so do a prompt's engines. An engine's models weigh by how much each pair can
        # tell, as in the Mantel-Haenszel estimate; with a steady mix, that is their part of the answers.
        self.prompts, self._step = self._rows(f"""
            CREATE OR REPLACE TEMP TABLE served AS
            SELECT model_cell, model, any_value(cell) AS cell, any_value(prompt) AS prompt, any_value(engine) AS engine,
                sum(calls * {self._later}::INTEGER)::BIGINT AS later, sum(calls)::BIGINT - later AS earlier
            FROM $call_sums
            WHERE {current.answers((self._boundaries[0], current.end))} AND {self._either} AND prompt <> {NO_PROMPT}
            GROUP BY model_cell, model;

            CREATE OR REPLACE TEMP TABLE paired AS
            WITH pairs AS MATERIALIZED (
                SELECT model_cell, cell, prompt, sum(later)::BIGINT AS now, sum(earlier)::BIGINT AS before,
                    now * before / (now + before) AS evidence
                FROM served GROUP BY model_cell, cell, prompt HAVING now > 0 AND before > 0)
            SELECT model_cell, cell, prompt, now, before, evidence / cell_evidence / engines AS weight
            FROM pairs JOIN (SELECT cell, sum(evidence) AS cell_evidence FROM pairs GROUP BY cell) USING (cell)
            JOIN (SELECT prompt, count(DISTINCT cell) AS engines FROM pairs GROUP BY prompt) USING (prompt);

            SELECT count(DISTINCT prompt), avg(1 / answers)
            FROM (SELECT prompt, sum(least(now, before)) AS answers FROM paired GROUP BY prompt, cell)""")[0]

    def _rows(self, sql: str) -> list[Any]:
        return self._current.rows(sql, self._boundaries)

    def _per_prompt(self, names: Sequence[str] | None) -> str:
        doubt = "unsure" if self._current.by == "brand" else "0"
        among = "true" if names is None else f"name IN ({literals(names)})"
        return f"""(
            SELECT name, prompt, sum(weight * cited_now / now) AS rate_now,
                sum(weight * (cited_ever - cited_now) / before) AS rate_before,
                sum(weight * doubt_now / now) AS maybe_now, sum(weight * (doubt - doubt_now) / before) AS maybe_before,
                sum(doubt) AS doubt
            FROM (SELECT name, model_cell, sum(cited * {self._later}::INTEGER) AS cited_now, sum(cited) AS cited_ever,
                    sum({doubt} * {self._later}::INTEGER) AS doubt_now, sum({doubt}) AS doubt
                FROM {self._current.facts} WHERE {self._either} AND {among} GROUP BY name, model_cell)
            JOIN paired USING (model_cell) GROUP BY name, prompt)"""

    def _sums(self, names: Sequence[str] | None) -> dict[str, _Sums]:
        found = self._rows(f"""
            SELECT name, sum(sure), sum(sure ** 2), sum(least), sum(least ** 2), sum(most), sum(most ** 2),
                sum(doubt) > 0 AND sum(rate_now + rate_before) = 0
            FROM (SELECT *, rate_now - rate_before AS sure, sure - maybe_before AS least, sure + maybe_now AS most
                FROM {self._per_prompt(names)})
            GROUP BY name""")
        return {row[0]: _Sums(row[1:3], row[3:5], row[5:7], row[7]) for row in found}

    def _judge(self, sums: Mapping[str, _Sums], alphas: Mapping[str, float]) -> dict[str, Change]:
        changes = {}
        for name, alpha in alphas.items():
            if not (found := sums.get(name, _Sums())).is_unknown:
                sure, least, most = (
                    paired_change(self.prompts, *each, step=self._step, alpha=alpha)
                    for each in (found.sure, found.least, found.most)
                )
                lows = [each.low for each in (sure, least) if each.low is not None]
                highs = [each.high for each in (sure, most) if each.high is not None]
                changes[name] = Change(sure.difference, min(lows, default=None), max(highs, default=None), sure.units)
        return changes

    def changes(self, alphas: Mapping[str, float]) -> dict[str, Change]:
        """For each name, at its share of the error rate. Answers that only may cite it widen the interval."""
        return self._judge(self._sums(list(alphas)), alphas) if self.prompts and alphas else {}

    def brand_changes(self, alpha: float = ALPHA) -> dict[str, Change]:
        brands = self._current.snapshot.brands
        own, rivals = ([brand.name for brand in brands if brand.own == ours] for ours in (True, False))
        return self.changes(alpha_shares(own, rivals, alpha))

    def domain_changes(self, names: Sequence[str]) -> dict[str, Change]:
        """Each is judged as a pick from all the domains that were seen, as `movers` are."""
        if not self.prompts:
            return {}
        sums = self._sums(None)
        return self._judge(sums, dict.fromkeys(names, ALPHA / max(len(sums), 1)))

    def movers(self, limit: int | None) -> dict[str, Change]:
        """The names that rose most, and then those that fell most, judged as a pick from all that were seen."""
        if not self.prompts:
            return {}
        first = f"ORDER BY abs(moved) DESC, name {limit_to(limit)}"
        seen, rose, fell = self._rows(f"""
            WITH found AS MATERIALIZED (
                SELECT name, round(sum(cited * weight / CASE WHEN {self._later} THEN now ELSE -before END), 9) AS moved
                FROM {self._current.facts} JOIN paired USING (model_cell) WHERE {self._either} GROUP BY name)
            SELECT (SELECT count(*) FROM found), array(SELECT name FROM found WHERE moved > 0 {first}),
                array(SELECT name FROM found WHERE moved < 0 {first})""")[0]
        names = [*rose, *fell]
        return self.changes(dict.fromkeys(names, ALPHA / seen)) if limit else self.domain_changes(names)

    def by_prompt(self, name: str) -> dict[int, tuple[float, float]]:
        """The name's rate before and now, for each prompt that cited it in either period; the largest move first."""
        found = self._rows(f"""
            SELECT prompt, round(rate_before, {DIGITS}), round(rate_now, {DIGITS}) FROM {self._per_prompt([name])}
            WHERE doubt = 0 ORDER BY round(abs(rate_now - rate_before), {DIGITS}) DESC, prompt""")
        return {prompt: (before, now) for prompt, before, now in found}

    def cited_before(self, names: Sequence[str]) -> set[str]:
        """Those that any model cited in the earlier period, on the paired prompts."""
        found = self._rows(f"""
            SELECT DISTINCT name FROM {self._current.facts} WHERE {self._either} AND NOT {self._later}
                AND name IN ({literals(names)}) AND cell IN (SELECT cell FROM paired)""")
        return {name for (name,) in found}

    def model_mix(self) -> ModelMix:
        found = self._rows("""
            SELECT engine, model, sum(earlier), sum(later) FROM served
            WHERE cell IN (SELECT cell FROM served GROUP BY cell HAVING sum(earlier) > 0 AND sum(later) > 0)
            GROUP BY engine, model ORDER BY model, engine""")

        def parts(answers: Mapping[tuple[str, str], int]) -> dict[str, float]:
            of_engine: Counter[str] = Counter()
            for (engine, _model), count in answers.items():
                of_engine[engine] += count
            return {model: count / of_engine[engine] for (engine, model), count in answers.items() if count}

        return ModelMix(
            parts({(engine, model): before for engine, model, before, _now in found}),
            parts({(engine, model): now for engine, model, _before, now in found}),
        )
