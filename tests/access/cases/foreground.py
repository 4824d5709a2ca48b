from citelens.app import foreground
from tests.access.table import MEMBER, Case
from tests.access.world import MODEL

AT_ONCE = {"concurrency": 2, "controls": foreground.Controls()}

CASES = [
    Case(foreground.paused_run_of, MEMBER, lambda use, things: use(things.prompt_set.id), changes=True),
    Case(foreground.quote_run, MEMBER, lambda use, things: use(things.prompt_set.id, [MODEL], 1), changes=True),
    Case(
        foreground.run_to_end,
        MEMBER,
        lambda use, things: use(things.prompt_set.id, [MODEL], 1, **AT_ONCE),
        changes=True,
        varies=True,
    ),
    Case(
        foreground.resume_to_end,
        MEMBER,
        lambda use, things: use(things.prompt_set.id, retry_failed=True, **AT_ONCE),
        changes=True,
        varies=True,
    ),
]
