"""What a call is likely to cost, from the project's own recent calls, so that it tells nothing of another's."""

from collections.abc import Sequence
from statistics import fmean, median_low

from sqlalchemy import bindparam, func, select

from citelens.model.calls import CallStatus, Origin, Removal
from citelens.pricing.estimate import Typical, assumed, expected_price
from citelens.pricing.prices import PriceList
from citelens.store.database import Database
from citelens.store.tables import CALL

_ENOUGH_CALLS = 3
_OUTLIER_FACTOR = 10

_MEASURED = ("input_tokens", "output_tokens", "searches_made", "origin")
_RECENT = (
    select(*CALL.c["engine", "model", "requested_model", "status", "removed"], *CALL.c[_MEASURED])
    .where(CALL.c.project_id == bindparam("project"))
    .order_by(CALL.c.at.desc())
    .limit(500)
    .subquery()
)
_SIZES = select(*_RECENT.c[_MEASURED]).where(
    func.coalesce(_RECENT.c.removed, "") != Removal.DELETED,  # as the doctor's short questions are
    _RECENT.c.status == CallStatus.COMPLETE,
    _RECENT.c.engine == bindparam("engine"),
    func.coalesce(_RECENT.c.requested_model, _RECENT.c.model) == bindparam("model"),
    # No one request is larger than this, so such a record says nothing of the next.
    _RECENT.c.input_tokens <= 2_000_000,
    _RECENT.c.output_tokens <= 200_000,
    func.coalesce(_RECENT.c.searches_made, 0) <= 200,
)


def typical_call(database: Database, project_id: int, engine: str, model: str) -> Typical:
    # Other providers bill the pages they read as input.
    guess = Typical() if "gemini" in f"{engine} {model}" else Typical(input_tokens=15_000, searches=2)
    with database.read() as connection:
        sizes = connection.execute(_SIZES, {"project": project_id, "engine": engine, "model": model}).all()
    if len(sizes) < _ENOUGH_CALLS:
        return guess
    # Imported answers were asked by another program, with other options.
    if len(live := [each for each in sizes if each.origin is not Origin.IMPORT]) >= _ENOUGH_CALLS:
        sizes = live
    inputs, outputs, searches, _origins = zip(*sizes, strict=True)
    return Typical(
        len(sizes),
        _usual(inputs, guess.input_tokens),
        _usual(outputs, guess.output_tokens),
        _usual([each for each in searches if each is not None], guess.searches),
    )


def _usual(values: Sequence[int], guess: float) -> float:
    """The mean, since budgets add calls up; but one freak must not raise every estimate until a cap refuses them."""
    if not values:
        return guess
    limit = _OUTLIER_FACTOR * max(median_low(values), guess)
    return fmean([value for value in values if value <= limit])


def expected_cost(database: Database, project_id: int, prices: PriceList, engine: str, model: str) -> int:
    price = expected_price(prices, engine, model, typical_call(database, project_id, engine, model))
    return price.known + assumed(price)
