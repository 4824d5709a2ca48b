"""The workspace's own prices, and repricing what is stored."""

from difflib import get_close_matches
from unicodedata import normalize

from msgspec import Struct
from msgspec.structs import replace

from citelens.app import analysis
from citelens.app.context import Context, manages, reads
from citelens.errors import CitelensError
from citelens.i18n import _
from citelens.jobs import local, repricing
from citelens.model.cost import Repriced
from citelens.model.engines import ENGINES
from citelens.model.selection import Edition
from citelens.pricing.prices import Override, bare_name
from citelens.store import ledger
from citelens.store.preferences import add_override, remove_override

MAX_PRICE_USD, MAX_ALLOWANCE, MAX_MODEL_LENGTH = 100_000, 10**9, 200
_BRIEFLY_SECONDS = 1


class UnusedPrice(Struct):
    model: str  # as it was typed
    similar: str | None  # a model that calls did use


class Repricing(Struct):
    is_running: bool
    so_far: Repriced | None  # None until the first part is done
    error: str | None


@reads()
def own_prices(context: Context) -> list[Override]:
    """Someone who is limited sees only those for models that the project has used, and no allowance."""
    overrides = context.workspace.preferences().overrides
    if not context.is_limited or not overrides:
        return list(overrides)
    used = ledger.models_used(context.db, context.project.id)
    ours = [each for each in overrides if any(each.matches(engine, model) for engine, model in used)]
    return [replace(each, allowance=None) for each in ours if any(price is not None for price in each.prices)]


@manages
def unused_prices(context: Context, edition: Edition) -> list[UnusedPrice]:
    """Such a price may be for a model that is yet to be used, or a slip that silently changes nothing."""
    names = sorted(set(map(bare_name, analysis.facets(context, edition, whole_workspace=True).models)))
    overrides = context.workspace.preferences().overrides
    unused = (each.model for each in overrides if not any(map(each.matches_model, names)))
    return [
        UnusedPrice(typed, next(iter(get_close_matches(typed.lower(), names, 1)), None))
        for typed in dict.fromkeys(unused)
    ]


@manages
def add_price(context: Context, price: Override) -> None:
    """It applies to new calls, and to past ones once they are repriced."""
    # A Japanese keyboard types full-width letters.
    model = normalize("NFKC", price.model).strip()
    amounts = [each for each in price.prices if each is not None]
    if not model or (not amounts and price.allowance is None):
        raise CitelensError(_("Give a model, and at least one price or allowance."))
    if len(model) > MAX_MODEL_LENGTH or not model.isprintable():
        raise CitelensError(_("A model's name is one line of at most {n} characters.", n=MAX_MODEL_LENGTH))
    if price.engine is not None and price.engine not in ENGINES:
        raise CitelensError(_("There is no engine called “{name}”.", name=price.engine))
    if not all(each.is_finite() and 0 <= each <= MAX_PRICE_USD for each in amounts):
        raise CitelensError(_("A price must be from 0 to {most:,} US dollars.", most=MAX_PRICE_USD))
    if not 0 <= (price.allowance or 0) <= MAX_ALLOWANCE:
        raise CitelensError(_("An allowance must be from 0 to {most:,} searches.", most=MAX_ALLOWANCE))
    add_override(context.db, replace(price, model=model))


@manages
def remove_price(context: Context, price: Override) -> None:
    remove_override(context.db, price)


@manages
def start_repricing(context: Context) -> None:
    """Prices every project's calls again, each at its own date. It waits only as long as a short history takes."""
    local.start(repricing.reprice_calls, context.workspace)
    local.wait(repricing.reprice_calls, context.workspace, seconds=_BRIEFLY_SECONDS)


@manages
def repricing_state(context: Context) -> Repricing:
    job, workspace = repricing.reprice_calls, context.workspace
    return Repricing(local.is_running(job, workspace), repricing.latest(workspace), local.last_error(job, workspace))
