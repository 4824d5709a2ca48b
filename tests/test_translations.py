import ast
from string import Formatter

from babel.messages.pofile import read_po

from citelens.i18n import _, language
from tests.support import ROOT


def catalogue():
    with (ROOT / "core/citelens/locale/ja.po").open("rb") as file:
        return {message.id: message for message in read_po(file) if message.id}


def placeholders(text):
    return {(name, spec) for _text, name, spec, _conversion in Formatter().parse(text) if name}


def marked_strings():
    """Read from the syntax tree, because Babel's extractor passes over calls inside f-strings."""
    for path in sorted([*ROOT.glob("core/**/*.py"), *ROOT.glob("pages/*.py")]):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            name = getattr(node.func, "id", None) if isinstance(node, ast.Call) else None
            if name == "ngettext":
                yield node.args[0].value, node.args[1].value
            elif name in ("_", "N_") and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value


def test_every_string_has_its_japanese_and_none_is_left_over():
    assert set(marked_strings()) == set(catalogue())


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
