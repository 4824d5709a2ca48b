"""Interface strings, through gettext catalogues in `locale/`."""

import gettext
import io
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LANGUAGES = {"en": "English", "ja": "日本語"}
language: ContextVar[str] = ContextVar("language", default="en")


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    if code == "en":
        return gettext.NullTranslations()
    from babel.messages import mofile, pofile

    # Compiled in memory, so that no stale binary can ship beside the source catalogue.
    compiled = io.BytesIO()
    with (Path(__file__).parent / "locale" / f"{code}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def _(message: str, /, **values: object) -> str:
    """Translate, then fill in the `{named}` values."""
    translated = _catalogue(language.get()).gettext(message)
    return translated.format(**values) if values else translated


def ngettext(singular: str, plural: str, n: int, /, **values: object) -> str:
    return _catalogue(language.get()).ngettext(singular, plural, n).format(n=n, **values)


def N_(message: str) -> str:
    """Mark a constant for the catalogue; it is translated where it is shown."""
    return message
