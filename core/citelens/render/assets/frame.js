// What a page cannot do from Python. This runs again whenever the frame changes.

// The provider always sends people back to the front page, so the tab remembers where they were going.
function keepLinkThroughSignIn(signedIn) {
  const name = "citelens_link";
  const link = sessionStorage.getItem(name);
  const isFrontPage = location.pathname.endsWith("/") && !location.search;
  if (signedIn && link) {
    sessionStorage.removeItem(name);
    location.replace(link);
  } else if (!signedIn && !isFrontPage) {
    const remember = ({ target }) => target.closest(".st-key-sign_in") && sessionStorage.setItem(name, location.href);
    document.addEventListener("click", remember, true);
  }
}

// A click keeps the demo's and the project's parameters by itself; a link that is copied, or opened in a new tab, would not.
function keepLinksInPlace(place) {
  const mark = () => {
    for (const link of document.querySelectorAll("a[data-testid$=NavLink]")) {
      const url = new URL(link.href);
      if (url.origin !== location.origin) continue;
      for (const [name, value] of Object.entries(place)) {
        if (value) url.searchParams.set(name, decodeURIComponent(value));
        else url.searchParams.delete(name);
      }
      if (link.href !== url.href) link.href = url;
    }
  };
  window.citelensLinks?.disconnect();
  mark();
  if (Object.values(place).some(Boolean)) {
    window.citelensLinks = new MutationObserver(mark);
    window.citelensLinks.observe(document.body, { subtree: true, childList: true, attributeFilter: ["href"] });
  }
}

// Streamlit adds a history entry for each parameter that changes, and for a redirect, so Back would stop half-way.
function oneHistoryEntryForEachAction() {
  const push = history.pushState.bind(history);
  let hasActed = false;
  for (const type of ["pointerdown", "click", "keydown", "input"]) addEventListener(type, () => (hasActed = true), true);
  addEventListener("popstate", () => (hasActed = false));
  history.pushState = (state, title, url) => {
    if (!hasActed || new URL(url, location.href).href === location.href) return history.replaceState(state, title, url);
    hasActed = false;
    push(state, title, url);
  };
}

// Text is kept from becoming a link or an emoji by an invisible word joiner, which would spoil a copied address.
function copyWithoutJoiners() {
  addEventListener("copy", (event) => {
    const text = String(getSelection());
    if (!text.includes("\u2060")) return;
    event.clipboardData.setData("text/plain", text.replaceAll("\u2060", ""));
    event.preventDefault();
  });
}

if (!window.citelensListens) {
  window.citelensListens = true;
  oneHistoryEntryForEachAction();
  copyWithoutJoiners();
}
