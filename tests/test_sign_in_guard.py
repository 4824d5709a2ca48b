"""Fragments and dialogs rerun without their page, so each must check the sign-in itself."""

import ast

from tests.support import ROOT


def test_every_fragment_and_dialog_checks_the_sign_in():
    guarded = {}
    for path in ROOT.glob("core/citelens/ui/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            decorators = [ast.unparse(each) for each in getattr(node, "decorator_list", ())]
            if any(each.startswith(("st.fragment", "st.dialog")) for each in decorators):
                guarded[f"{path.name}:{node.name}"] = any(each.endswith("on_its_own") for each in decorators)
    # The exceptions are the shell's own, which draw nothing.
    assert [name for name, is_guarded in guarded.items() if not is_guarded] == [
        "shell.py:_follow_access",
        "shell.py:_clear_the_browser",
    ]


def test_every_download_says_whom_it_is_for():
    """With sign-in, one that does not is refused."""
    sources = {path.name: path.read_text(encoding="utf-8") for path in ROOT.glob("core/citelens/ui/**/*.py")}
    assert [name for name, source in sources.items() if "download_button(" in source] == ["downloads.py"]
