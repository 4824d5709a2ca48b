"""What to reserve for a request, from the project's recent calls."""

import threading
import time
from dataclasses import dataclass

from citelens.model.setup import Request
from citelens.pricing.estimate import Typical, assumed, expected_price
from citelens.pricing.prices import PriceList
from citelens.store.estimates import typical_call
from citelens.workspace import Workspace

_TOKENS_PER_IMAGE = 1_200
_FRESH_SECONDS = 2.0
_FRESH_GROWTH = 1.25


@dataclass(frozen=True)
class _Reading:
    typical: Typical
    prices: PriceList
    at: float  # on the monotonic clock
    answers: int  # that the estimator had been told of


class Estimator:
    """Reads the recent calls again after each of a run's first answers, which teach the most, and then less often."""

    def __init__(self, workspace: Workspace, project_id: int) -> None:
        self._workspace, self._project_id = workspace, project_id
        self._readings: dict[tuple[str, str], _Reading] = {}
        self._answers: dict[tuple[str, str], int] = {}
        self._lock = threading.Lock()

    def note_answer(self, request: Request) -> None:
        model = request.engine, request.model
        self._answers[model] = self._answers.get(model, 0) + 1

    def forget(self) -> None:
        with self._lock:
            self._readings.clear()

    def of(self, request: Request) -> int:
        tokens = len((request.prompt + (request.system or "")).encode()) // 3 + len(request.images) * _TOKENS_PER_IMAGE
        reading = self._reading(request.engine, request.model)
        price = expected_price(reading.prices, request.engine, request.model, reading.typical, prompt_tokens=tokens)
        return price.known + assumed(price)

    def _reading(self, engine: str, model: str) -> _Reading:
        with self._lock:
            last, answers = self._readings.get((engine, model)), self._answers.get((engine, model), 0)
            if last is None or answers > last.answers * _FRESH_GROWTH or time.monotonic() - last.at > _FRESH_SECONDS:
                typical = typical_call(self._workspace.db, self._project_id, engine, model)
                last = _Reading(typical, self._workspace.prices(), time.monotonic(), answers)
                self._readings[engine, model] = last
            return last
