from string import Formatter

from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po

from citelens.i18n import _, language
from tests.support import ROOT


def catalogue():
    with (ROOT / "core/citelens/locale/ja.po").open("rb") as file:
        return {message.id: message for message in read_po(file) if message.id}


def placeholders(text):
    return {(name, spec) for _text, name, spec, _conversion in Formatter().parse(text) if name}


def test_every_string_has_its_japanese_and_none_is_left_over():
    found = {
        each[2]
        for folder in ("core", "pages")
        for each in extract_from_dir(ROOT / folder, keywords=DEFAULT_KEYWORDS, directory_filter=bool)
    }
    assert found == set(catalogue())


def test_translations_keep_their_placeholders():
    for source, message in catalogue().items():
        source, translated = (each if isinstance(each, str) else each[0] for each in (source, message.string))
        assert translated, source
        assert not message.fuzzy, source
        assert placeholders(translated) == placeholders(source), source


def test_the_language_is_switched_by_context():
    token = language.set("ja")
    assert _("Source {number}", number=2) == "出典 2"
    language.reset(token)
    assert _("Source {number}", number=2) == "Source 2"
