from citelens.app import connections, doctor
from citelens.model.setup import Request
from tests.access.table import MEMBER, VIEWER, Case
from tests.access.world import MODEL

CASES = [
    Case(connections.engine_statuses, VIEWER, lambda use, things: use({})),
    Case(connections.usable_engines, VIEWER, lambda use, things: use({})),
    Case(connections.default_model, VIEWER),
    Case(connections.try_connection, MEMBER, lambda use, things: use("gemini", {})),
    Case(connections.check_key, MEMBER, lambda use, things: use("gemini", "a-typed-key")),
    Case(connections.start_listing_models, MEMBER, lambda use, things: use("gemini", {}), varies=True),
    Case(connections.listed_models, MEMBER, lambda use, things: use("a ticket")),
    Case(doctor.describe_check, MEMBER, lambda use, things: use([MODEL], {})),
    Case(doctor.run_check, MEMBER, lambda use, things: use([MODEL]), changes=True),
    Case(doctor.start_check, MEMBER, lambda use, things: use([MODEL], {}), changes=True),
    Case(doctor.latest_check, MEMBER, varies=True),
    Case(connections.model_options, VIEWER, lambda use, things: use("gemini", MODEL)),
    Case(connections.code_sample, MEMBER, lambda use, things: use(Request("Why?", model=MODEL))),
]
