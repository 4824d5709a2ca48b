function linkTable(table, onPick) {
  function sortBy(head) {
    const numeric = head.classList.contains("n");
    const was = head.getAttribute("aria-sort");
    const descending = was ? was === "ascending" : numeric;
    for (const other of head.parentElement.children) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const body = table.querySelector("tbody");
    const compare = (a, b) => {
      if (a.dataset.order !== undefined && b.dataset.order !== undefined) return a.dataset.order - b.dataset.order;
      return a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    };
    // What cannot be measured goes last in either direction.
    const missing = (cell) => numeric && cell.dataset.order === undefined;
    const sorted = [...body.rows].sort((first, second) => {
      const [a, b] = [first.cells[head.cellIndex], second.cells[head.cellIndex]];
      return missing(a) - missing(b) || compare(a, b) * (descending ? -1 : 1);
    });
    body.append(...sorted);
  }

  table.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button?.dataset.pick) onPick(button.dataset.pick);
    else if (button) sortBy(button.closest("th"));
  });
}
