from citelens.app import alerts, brands, prompts, schedules
from citelens.model.monitoring import Frequency, TaggedPrompt
from tests.access.table import MEMBER, VIEWER, Case
from tests.access.world import MODEL

NEW = [TaggedPrompt("Anything new?")]

CASES = [
    Case(brands.tracked_brands, VIEWER),
    Case(brands.find_brand, VIEWER, lambda use, things: use(things.brand.name)),
    Case(brands.find_matches, VIEWER, lambda use, things: use(things.brand.id)),
    Case(brands.add_brand, MEMBER, lambda use, things: use("New", ["new.example"]), changes=True),
    Case(brands.add_or_extend_brand, MEMBER, lambda use, things: use(things.brand.name, ["b.example"]), changes=True),
    Case(brands.edit_brand, MEMBER, lambda use, things: use(things.brand, name="Renamed"), changes=True),
    Case(
        brands.exclude_phrases,
        MEMBER,
        lambda use, things: use(things.brand.id, [f"{things.brand.name} St"]),
        changes=True,
    ),
    Case(brands.remove_brand, MEMBER, lambda use, things: use(things.brand.id), changes=True),
    Case(brands.categories, VIEWER),
    Case(brands.set_category, MEMBER, lambda use, things: use(things.domain, None), changes=True),
    Case(prompts.list_sets, VIEWER),
    Case(prompts.find_set, VIEWER, lambda use, things: use(things.prompt_set.name)),
    Case(prompts.prompts_in, VIEWER, lambda use, things: use(things.prompt_set.id)),
    Case(prompts.add_prompts, MEMBER, lambda use, things: use(things.prompt_set.name, NEW), changes=True),
    Case(prompts.edit_set, MEMBER, lambda use, things: use(things.prompt_set.id, shown=[], edited=NEW), changes=True),
    Case(prompts.plan_deletion, VIEWER, lambda use, things: use(things.prompt_set.id)),
    Case(prompts.delete_set, MEMBER, lambda use, things: use(things.prompt_set.id), changes=True),
    Case(schedules.list_schedules, VIEWER),
    Case(
        schedules.estimate_schedule, VIEWER, lambda use, things: use(things.prompt_set.id, [MODEL], 2, Frequency.DAILY)
    ),
    Case(
        schedules.add_schedule,
        MEMBER,
        lambda use, things: use(things.prompt_set.id, [MODEL], 2, Frequency.DAILY),
        changes=True,
    ),
    Case(schedules.enable_schedule, MEMBER, lambda use, things: use(things.schedule.id, False), changes=True),
    Case(schedules.delete_schedule, MEMBER, lambda use, things: use(things.schedule.id), changes=True),
    Case(alerts.recent_alerts, VIEWER),
    Case(alerts.count_unseen, VIEWER),
    Case(alerts.mark_seen, MEMBER),
    Case(alerts.has_webhook, VIEWER),
]
