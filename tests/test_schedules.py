"""Making schedules. `test_runs.py` has what they start."""

from decimal import Decimal

import pytest

from citelens.app import prompts, schedules
from citelens.app.budget import set_project_caps, set_workspace_caps
from citelens.errors import CitelensError, NotFoundError
from citelens.model.budget import CapPeriod
from citelens.model.monitoring import Frequency, TaggedPrompt
from tests.clients import archive, member_limited_to, two_projects

pytestmark = pytest.mark.usefixtures("keeping", "simulator")

MODELS = ["gemini-3.8-flash"]


def new_set(context):
    return prompts.add_prompts(context, "s", [TaggedPrompt("One"), TaggedPrompt("Two")]).set_id


def test_each_project_has_its_own_schedules_and_a_twin_is_refused(either_database, space):
    first, second = two_projects(space())
    made = [schedules.add_schedule(each, new_set(each), MODELS, 2, Frequency.WEEKLY, day=3) for each in (first, second)]
    with pytest.raises(CitelensError, match="exists already"):
        schedules.add_schedule(first, made[0].set_id, MODELS, 2, Frequency.WEEKLY, day=3)
    assert [each.schedule for each in schedules.list_schedules(second)] == made[1:]

    schedules.delete_schedule(first, made[0].id)
    for gone_or_theirs in made:
        with pytest.raises(NotFoundError, match="This schedule has been deleted"):
            schedules.enable_schedule(first, gone_or_theirs.id, False)
    with pytest.raises(NotFoundError):
        schedules.add_schedule(first, made[1].set_id, MODELS, 1, Frequency.DAILY)
    assert [each.schedule for each in schedules.list_schedules(second)] == made[1:]


@pytest.mark.parametrize(
    ("frequency", "when"),
    [(Frequency.WEEKLY, {"day": 7}), (Frequency.MONTHLY, {"day": 31}), (Frequency.DAILY, {"hour": 24})],
)
def test_a_time_that_does_not_always_come_is_refused(space, frequency, when):
    context, _second = two_projects(space())
    with pytest.raises(CitelensError, match="needs a time of day"):
        schedules.add_schedule(context, new_set(context), MODELS, 1, frequency, **when)


def test_a_new_schedule_is_weighed_against_each_cap_that_the_user_may_see(space):
    first, second = two_projects(space())
    set_id = new_set(second)

    def estimate(context):
        return schedules.estimate_schedule(context, set_id, MODELS, 1, Frequency.DAILY)

    def cap_of(schedules_worth):
        return {CapPeriod.MONTH: Decimal(round(estimate(second).monthly_nano * schedules_worth)) / 10**9}

    set_workspace_caps(first, cap_of(1.5))
    assert estimate(second).warning is None
    schedules.add_schedule(first, new_set(first), MODELS, 1, Frequency.DAILY)
    assert "the schedules of all projects" in estimate(second).warning
    client = member_limited_to(second)
    assert estimate(client).warning is None
    archive(first)
    assert estimate(second).warning is None
    set_project_caps(second, cap_of(0.5))
    assert "With this one, schedules cost about" in estimate(client).warning
    set_project_caps(second, {CapPeriod.MONTH: None, CapPeriod.DAY: Decimal("0.10")})
    assert "over the $0.10 daily cap" in estimate(client).warning
