"""Small pieces of markup that the answer view, tables and reports share."""

from collections.abc import Iterable
from functools import cache
from html import escape
from pathlib import Path

from citelens.i18n import _, language
from citelens.model.monitoring import Brand
from citelens.text.domains import is_web_url, parse_site
from citelens.text.layout import LINK_ATTRIBUTES

# The first is our own brand's. All are told apart on both themes.
PALETTE = ("#6366f1", "#e8833a", "#12a594", "#d6409f", "#b59400", "#3e9be0", "#5a9e3a", "#ad7f58", "#e5484d")
NEUTRAL = "#8b8d98"


def colour(index: int) -> str:
    return PALETTE[index and (index - 1) % (len(PALETTE) - 1) + 1]


def domain_colours(brands: Iterable[Brand]) -> dict[str, str]:
    """For the domains that belong wholly to a brand."""
    sites = ((parse_site(site), brand) for brand in brands for site in brand.sites)
    return {site.domain: colour(brand.colour) for site, brand in sites if site.is_whole_domain}


@cache
def asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text(encoding="utf-8")


def link(url: str | None, label: str) -> str:
    return (
        f'<a href="{escape(url)}" {LINK_ATTRIBUTES}>{escape(label)}</a>' if url and is_web_url(url) else escape(label)
    )


def badge(text: str, kind: str = "") -> str:
    return f'<span class="badge {kind}">{escape(text)}</span>'


def unwanted_badge() -> str:
    return badge(f"⚠ {_('unwanted')}", "warn")


def track(fraction: float | None) -> str:
    return f'<span class="track" aria-hidden="true"><i style="width:{min(max(fraction or 0, 0), 1):.1%}"></i></span>'


def steps(filled: int, of: int) -> str:
    marks = '<i class="on"></i>' * min(filled, of) + "<i></i>" * max(of - filled, 0)
    return f'<span class="steps" aria-hidden="true">{marks}</span>'


def bar(label: str, drawing: str, value: str) -> str:
    """A bar always says what it measures."""
    return f'<span class="bar"><span class="label">{escape(label)}</span>{drawing}<b>{escape(value)}</b></span>'


def document(title: str, body: str, *, styles: str, script: str = "") -> str:
    """A page that loads nothing from outside."""
    policy = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data: blob:"
    return (
        f'<!doctype html><html lang="{language.get()}"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<meta name="viewport" content="width=device-width,initial-scale=1"><title>{escape(title)}</title>'
        f"<style>{asset('base.css')}{asset('document.css')}{styles}</style></head>"
        f'<body><main class="citelens">{body}</main>{script}</body></html>'
    )
