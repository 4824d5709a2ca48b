"""Finds the tracked brands in answers and prompts.

An answer's finding lists the *terms* that it mentions. A term stands for one name or alias together with all that
decides where it counts, so an answer needs searching again exactly when a brand has a term that its scan lacked.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from citelens.model.monitoring import Brand
from citelens.model.units import text_id
from citelens.text.domains import Site, parse_site, site_holds
from citelens.text.lists import split_list, unquoted
from citelens.text.names import Name, Span
from citelens.text.passage import Passage, squeeze

# Raise it whenever `citelens.text` would find other mentions; stored answers are then searched again.
_RULES_VERSION = 3


@lru_cache(maxsize=4096)
def _term(typed: str, exclusions: tuple[str, ...]) -> tuple[str, Name]:
    relevant = sorted(filter(Name(typed).occurs_in, exclusions))
    rules = text_id(repr((_RULES_VERSION, relevant))) % 16**8
    return f"{' '.join(typed.split())}\t{rules:x}", Name(typed, relevant)


def names_of(brand: Brand) -> dict[str, Name]:
    """By term."""
    exclusions = tuple(map(unquoted, brand.exclusions))
    # Aliases that release 0.1.0 stored may still hold commas.
    return dict(_term(typed, exclusions) for typed in (brand.name, *map(unquoted, split_list(brand.aliases))))


def mention_rules(brands: Iterable[Brand]) -> list[tuple[str, list[str]]]:
    """Differs whenever what counts as a mention does."""
    return sorted((brand.name, sorted(names_of(brand))) for brand in brands)


@lru_cache(maxsize=4096)
def names_behind(term: str) -> frozenset[str]:
    """What a term looked for, less its spelling and rules. Terms that share one of these are for the same name."""
    typed, has_rules, _rules = term.partition("\t")
    # The terms of release 0.1.0 are names in lower case, or whole lists of them.
    names = [typed] if has_rules else [typed, *split_list([typed])]
    return frozenset(squeeze(Name(form).phrase.folded) for name in names for form in (name, name.casefold()))


class Scanner:
    def __init__(self, brands: Iterable[Brand]) -> None:
        brands = list(brands)
        names = {term: name for brand in brands for term, name in names_of(brand).items()}
        self.terms = sorted(names)
        self.id = text_id("\n".join(self.terms))
        self._names = [(names[term].clue, term, names[term]) for term in self.terms]
        self._brands = brands

    @cached_property
    def _sites(self) -> list[Site]:
        return [parse_site(site) for brand in self._brands for site in brand.sites]

    def _candidates(self, passage: Passage) -> list[tuple[str, Name]]:
        squeezed = passage.squeezed
        return [(term, name) for clue, term, name in self._names if clue in squeezed]

    def find(self, text: str) -> list[str]:
        """The terms that the text mentions."""
        passage = Passage(text)
        return [term for term, name in self._candidates(passage) if any(name.mentions(passage))]

    def mentions(self, passage: Passage) -> Iterator[Span]:
        for _term, name in self._candidates(passage):
            yield from name.mentions(passage)

    def is_branded(self, prompt: str) -> bool:
        """A prompt that gives a brand's own address steers the answer as much as one that gives its name."""
        passage = Passage(prompt, is_prompt=True)
        addresses = [passage.folded[start:end].rstrip(".,;:!?") for start, end in passage.addresses]
        return any(self.mentions(passage)) or any(
            site_holds(site, address) for address in addresses for site in self._sites if site.domain in address
        )
