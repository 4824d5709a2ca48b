"""Other people's Playground calls, as an admin's export has them: all that is in the shared figures, and no text."""

from functools import partial

import msgspec

from citelens.analytics.findings import Findings
from citelens.jobs.findings import complete_findings
from citelens.model.access import Viewpoint
from citelens.model.answer import Answer
from citelens.store import calls, history
from citelens.store.brands import tracked_brands
from citelens.store.database import Database
from citelens.store.exported_calls import private_call_ids, private_prompts
from citelens.store.prompts import prompt_texts
from citelens.text.mentions import Scanner


class Withholder:
    def __init__(self, database: Database, viewpoint: Viewpoint) -> None:
        # It loads DuckDB, which most exports have no use for.
        from citelens.analytics import sites

        # The figures need findings, which cannot be worked out once the text is left behind.
        complete_findings(database, private_call_ids(database, viewpoint))
        brands = tracked_brands(database, viewpoint.project_id)
        self._forget_pages = partial(sites.forget_pages, parts=sites.tracked_parts(brands))
        scanners = {brand.sites[0]: Scanner([brand]) for brand in brands}
        keys = private_prompts(database, viewpoint)
        self._prompts = history.visible_prompts(database, keys, viewpoint)
        for prompt_id, text in prompt_texts(database, keys.keys() - self._prompts.keys()).items():
            # Rates leave out the prompts that name a brand, so the stand-in names the same brands.
            named = [f"https://{site}" for site, scanner in scanners.items() if scanner.is_branded(text)]
            self._prompts[prompt_id] = " ".join([f"[private {keys[prompt_id][:12]}]", *named])

    def prompt(self, prompt_id: int | None) -> str | None:
        """Its text if that is shared anyway, or else a stand-in, as rates count by prompt."""
        return self._prompts.get(prompt_id or 0)

    def answer(self, packed: str) -> Answer:
        skeleton = calls.unpack(calls.pack_for_pricing(calls.unpack(packed, None)), None)
        skeleton.id = None  # with it, the provider may hand the whole answer over
        return skeleton

    def findings(self, body: str) -> Findings:
        found = msgspec.json.decode(body, type=Findings)
        found.queries = []
        self._forget_pages(found.cited)
        return found
