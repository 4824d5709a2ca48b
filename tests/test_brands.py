"""Adding, editing and removing brands."""

import json
import os
import pty
import subprocess
import sys

import pytest

from citelens.app import brands
from citelens.errors import CitelensError, NotFoundError
from tests.clients import two_projects


def listed(cli):
    return {brand["name"]: brand for brand in json.loads(cli("brands", "list", "--json").out)}


@pytest.mark.parametrize(
    ("typed", "aliases"),
    [
        ("Kumo, Kumo Books,クモ", ["Kumo", "Kumo Books", "クモ"]),
        ("Tallyfox／タリフォ；24/7", ["Tallyfox", "タリフォ", "24/7"]),
        ("クモ、くも，雲､ｸﾓ、", ["クモ", "くも", "雲", "ｸﾓ"]),
        ("Kumo; Kumo\r\nKB", ["Kumo", "KB"]),
        ("Kumo, Inc., Kumo Co., Ltd., KB", ["Kumo, Inc.", "Kumo Co., Ltd.", "KB"]),
        ('1,000 Clouds, "Rain, Shine"', ["1,000 Clouds", '"Rain, Shine"']),
    ],
)
def test_aliases_are_split_as_people_type_them(cli, typed, aliases):
    for _again in range(2):
        cli("brands", "add", "Us", "--domain", "a.example,b.example", "--alias", typed)
        assert listed(cli)["Us"]["aliases"] == aliases
    assert listed(cli)["Us"]["domains"] == ["a.example", "b.example"]


@pytest.mark.parametrize(
    ("typed", "domain"),
    [("note.com/acme", "note.com"), ("https://www.acme.com/en/", "acme.com"), ("blog.acme.com", "acme.com")],
)
def test_a_path_is_explained_and_its_domain_offered(cli, typed, domain):
    warning = cli("brands", "add", "Acme Labs", "--domain", typed).err
    assert "becomes a range" in warning
    assert f"citelens brands add 'Acme Labs' --domain {domain}" in warning
    assert cli("brands", "add", "Acme Labs", "--domain", domain).err == ""


def test_a_space_in_a_path_does_not_split_it(cli):
    cli("brands", "add", "Acme", "--domain", "note.com/acme labs、 https://acme.com b.example,")
    assert listed(cli)["Acme"]["domains"] == ["note.com/acme labs", "acme.com", "b.example"]


def test_adding_to_a_brand_says_that_it_exists(either_database, cli):
    assert "already" not in cli("brands", "add", "Acme", "--domain", "a.example").out
    said = cli("brands", "add", "ＡＣＭＥ", "--domain", "b.example", "--alias", "アクメ").out
    assert "Acme was already tracked. Added to it: b.example, アクメ" in said
    assert "nothing was added" in cli("brands", "add", "acme", "--alias", "アクメ").out
    assert {name: brand["domains"] for name, brand in listed(cli).items()} == {"Acme": ["a.example", "b.example"]}
    assert "--domain" in cli("brands", "add", "Borea", status=2).err


def test_removal_is_confirmed_on_a_terminal_and_scripts_are_not_asked(cli):
    for name in ("Acme", "Borea"):
        cli("brands", "add", name, "--domain", f"{name}.example")
    for reply, left in ((b"n\n", ["Acme", "Borea"]), (b"y\n", ["Borea"])):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, reply)
        command = [sys.executable, "-m", "citelens", "brands", "remove", "Acme"]
        asked = subprocess.run(command, stdin=terminal, capture_output=True, text=True).stderr
        os.close(keyboard)
        os.close(terminal)
        assert "No answer is deleted" in asked
        assert "Traceback" not in asked
        assert list(listed(cli)) == left
    cli("brands", "remove", "borea")
    assert listed(cli) == {}


def test_two_projects_may_track_the_same_names_and_sites(either_database, space, cli, monkeypatch):
    first, second = two_projects(space())
    cli("brands", "add", "Acme", "--domain", "a.example", "--own")
    said = cli("brands", "add", "Acme", "--domain", "a.example,blog.b.example", "--project", "Second")
    assert "already" not in said.out
    assert "--domain b.example --project Second" in said.err
    cli("brands", "exclude", "Acme", "Acme Street", "--project", "Second")
    assert listed(cli)["Acme"] == {
        "name": "Acme",
        "own": True,
        "domains": ["a.example"],
        "aliases": [],
        "exclusions": [],
    }

    brands.set_category(first, "c.example", "unwanted")
    brands.set_category(second, "c.example", "news")
    assert [brands.categories(each) for each in (first, second)] == [{"c.example": "unwanted"}, {"c.example": "news"}]

    monkeypatch.setenv("CITELENS_PROJECT", "Second")
    assert listed(cli)["Acme"]["exclusions"] == ["Acme Street"]
    cli("brands", "remove", "Acme")
    assert listed(cli) == {}
    assert [brand.name for brand in brands.tracked_brands(first)] == ["Acme"]


def test_the_limit_on_brands_is_each_projects_own(space, monkeypatch):
    monkeypatch.setattr("citelens.store.brands.MAX_BRANDS", 1)
    first, second = two_projects(space())
    for context in (first, second):
        brands.add_brand(context, "Acme", ["a.example"])
    with pytest.raises(CitelensError, match="A project tracks at most 1 brands"):
        brands.add_brand(first, "Borea", ["b.example"])


def test_a_stale_editor_cannot_change_a_brand_that_was_added_in_its_place(either_database, space):
    context, _second = two_projects(space())
    seen = brands.add_brand(context, "Acme", ["a.example"])
    brands.remove_brand(context, seen.id)
    again = brands.add_brand(context, "Acme", ["a.example"])
    with pytest.raises(NotFoundError, match="no longer tracked"):
        brands.edit_brand(context, seen, aliases=["Other"])
    assert brands.tracked_brands(context) == [again]
