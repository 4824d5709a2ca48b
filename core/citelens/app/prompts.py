"""A project's prompt sets. A prompt is its text, so an edited prompt is a new one."""

from collections.abc import Sequence

from msgspec import Struct

from citelens.app.context import Context, changes, reads
from citelens.i18n import _
from citelens.model.monitoring import ListedSet, TaggedPrompt
from citelens.store import prompts


class Added(Struct, frozen=True):
    set_id: int
    new: int  # how many of the prompts were not in the set yet


class SetDeletion(Struct, frozen=True):
    """What deleting a set would do."""

    stopped_runs: list[str]  # by key

    @property
    def warning(self) -> str:
        removed = _("Its prompts and schedules are removed. Past answers and their figures stay.")
        stopped = _("A run of this set is under way, and will be stopped for good.")
        return f"{stopped} {removed}" if self.stopped_runs else removed


@reads()
def list_sets(context: Context) -> list[ListedSet]:
    """By name."""
    return prompts.listed_sets(context.db, context.project.id)


@reads()
def find_set(context: Context, name: str) -> int:
    """Its id. A deleted set that has been run is found too."""
    return prompts.find_set(context.db, context.project.id, name)


@reads()
def prompts_in(context: Context, set_id: int) -> list[TaggedPrompt]:
    return prompts.prompts_in(context.db, context.project.id, set_id)


@changes()
def add_prompts(context: Context, set_name: str, added: Sequence[TaggedPrompt]) -> Added:
    """The set is made if need be."""
    new = prompts.save_set(context.db, context.project.id, set_name, added)
    return Added(prompts.find_set(context.db, context.project.id, set_name), new)


@changes()
def edit_set(context: Context, set_id: int, *, shown: Sequence[TaggedPrompt], edited: Sequence[TaggedPrompt]) -> None:
    """Saves what differs from what the user was shown, so that another's changes meanwhile stay."""
    prompts.edit_set(context.db, context.project.id, set_id, shown=shown, edited=edited)


@reads()
def plan_deletion(context: Context, set_id: int) -> SetDeletion:
    return SetDeletion(prompts.open_run_keys(context.db, context.project.id, set_id))


@changes()
def delete_set(context: Context, set_id: int) -> None:
    """With its schedules; and its open runs are cancelled. Past answers stay."""
    prompts.delete_set(context.db, context.project.id, set_id)
