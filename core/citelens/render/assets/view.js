// Links highlights and sources in the browser alone: nothing here talks to the server.
function linkView(view) {
  const all = (selector) => [...view.querySelectorAll(selector)];
  const ids = (text) => (text ? text.split(" ") : []);
  const marks = all("mark[data-segments]");
  const rows = new Map(all("tr[data-segments]").map((row) => [row.dataset.segments, row]));
  const sourcesOf = (segment) => ids(rows.get(segment)?.dataset.sources);
  const tip = view.querySelector(".tip");
  const list = view.querySelector(".sources ol");
  const linked = "mark, tr[data-segments], [data-source]";
  let pinned = null;

  function light(target, pointer) {
    const source = target?.dataset.source;
    const segments = new Set(
      source === undefined ? ids(target?.dataset.segments) : [...rows.keys()].filter((id) => sourcesOf(id).includes(source)),
    );
    const sources = new Set(source === undefined ? [...segments].flatMap(sourcesOf) : [source]);
    for (const each of [...marks, ...rows.values()]) {
      each.classList.toggle("lit", ids(each.dataset.segments).some((id) => segments.has(id)));
    }
    for (const each of all(".card, .cite > *")) each.classList.toggle("lit", sources.has(each.dataset.source));
    if (!tip) return;
    tip.hidden = target?.localName !== "mark";
    if (!tip.hidden) showTip(target, segments, pointer);
  }

  function showTip(mark, segments, pointer) {
    const parts = [...segments].slice(-3).flatMap((id) => [...rows.get(id).querySelectorAll("td > .bar, td > .backing")]);
    tip.replaceChildren(...parts.map((part) => part.cloneNode(true)));
    const frame = view.getBoundingClientRect();
    const box = mark.getBoundingClientRect();
    const right = view.querySelector(".main").clientWidth - tip.offsetWidth;
    const below = box.bottom + tip.offsetHeight + 16 < innerHeight || box.top - tip.offsetHeight < frame.top;
    tip.style.left = `${Math.max(Math.min((pointer?.clientX ?? box.left) - frame.left - 24, right), 0)}px`;
    tip.style.top = `${(below ? box.bottom + 8 : box.top - tip.offsetHeight - 8) - frame.top}px`;
    const card = list?.querySelector(".card.lit");
    const hidden = card && (card.offsetTop < list.scrollTop || card.offsetTop + card.offsetHeight > list.scrollTop + list.clientHeight);
    if (hidden) list.scrollTo({ top: card.offsetTop - 4, behavior: "smooth" });
  }

  function dimWeak() {
    const sliders = all(".thresholds input");
    for (const slider of sliders) {
      const output = slider.nextElementSibling;
      output.textContent = output.dataset.format.replace("#", slider.value);
    }
    for (const row of rows.values()) {
      row.classList.toggle("weak", sliders.some((slider) => Number(row.dataset[slider.name]) + 1e-9 < Number(slider.value)));
    }
    for (const mark of marks) {
      mark.classList.toggle("weak", ids(mark.dataset.segments).every((id) => rows.get(id).classList.contains("weak")));
    }
  }

  for (const name of ["pointerover", "focusin"]) {
    view.addEventListener(name, (event) => light(event.target.closest(linked) ?? pinned, name === "focusin" ? null : event));
  }
  for (const name of ["pointerleave", "focusout"]) view.addEventListener(name, () => light(pinned));
  view.addEventListener("click", (event) => {
    if (event.target.closest("a")) return;
    const target = event.target.closest(linked);
    pinned = target === pinned ? null : target;
    light(pinned, event);
  });
  view.addEventListener("keydown", (event) => {
    if (event.key === "Escape") light((pinned = null));
  });
  view.addEventListener("input", dimWeak);
  for (const icon of all(".icon img")) {
    icon.decode().then(() => icon.classList.add("loaded"), () => icon.remove());
  }
}
