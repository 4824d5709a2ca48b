from datetime import date

from citelens.app import analysis, citations
from citelens.model.citations import Having
from citelens.model.selection import Selection, Subject
from tests.access.table import VIEWER, Case

EVERYTHING = Selection(date(2020, 1, 1), date(2099, 1, 1), branded="include")


def current(use, subject=Subject.CITATIONS):
    (context,) = use.args
    return analysis.work_out(context, subject, lambda edition: edition)


def view(use_case, arguments=lambda things: (), *, varies=False, **options):
    def call(use, things):
        return use(current(use), EVERYTHING, *arguments(things), **options)

    return Case(use_case, VIEWER, call, varies=varies)


def subject_of(edition):
    return edition.subject


CASES = [
    Case(analysis.prepare, VIEWER, lambda use, things: [use(subject).is_complete for subject in Subject]),
    Case(analysis.progress, VIEWER, lambda use, things: [use(subject, 0) for subject in Subject]),
    Case(analysis.with_complete_figures, VIEWER, lambda use, things: use(Subject.CITATIONS, subject_of)),
    Case(analysis.work_out, VIEWER, lambda use, things: use(Subject.CITATIONS, subject_of)),
    Case(analysis.analyse_soon, VIEWER),
    Case(analysis.facets, VIEWER, lambda use, things: [use(current(use, subject)) for subject in Subject]),
    Case(citations.tracked, VIEWER, lambda use, things: use(current(use))),
    view(citations.leaders, lambda things: ["brand"]),
    view(citations.leaders, lambda things: ["domain"]),
    view(citations.brand_moves),
    view(citations.usual_grain),
    view(citations.trend, lambda things: ["domain", "month"]),
    view(citations.prompt_rates),
    view(citations.gaps),
    view(citations.won_and_lost, lambda things: [things.brand.name]),
    view(citations.movers, limit=5),
    view(citations.cited_domains, limit=5),
    view(citations.untracked_domains, limit=None),
    view(citations.profile, lambda things: ["domain", things.domain], limit=None),
    view(citations.profile, lambda things: ["domain", "bobs.example"], limit=None),
    view(citations.profile, lambda things: ["brand", things.brand.name], limit=5),
    view(citations.citing_answers, lambda things: ["domain", things.domain], limit=None),
    view(citations.citing_answers, lambda things: ["brand", None], having=Having("query", "bobs query"), limit=5),
    view(citations.report, chart_by="brand", grain="month", varies=True),
    view(citations.share, lambda things: ["domain"]),
]
