// Moving among findings: by key, by link, and folding them all at once.
function goTo(finding) {
  finding.querySelector("summary").focus({ preventScroll: true });
  finding.scrollIntoView();
}

function step(by) {
  const shown = findings.filter((finding) => !finding.hidden);
  const current = shown.indexOf(document.activeElement.closest(".finding"));
  const next = current < 0 ? shown.find((finding) => finding.getBoundingClientRect().top > 0) : shown[current + by];
  if (next) goTo(next);
}

function reveal(hash) {
  const finding = findings.find((each) => `#${each.id}` === hash);
  if (!finding) return;
  if (finding.hidden) clearFilters();
  finding.open = true;
  goTo(finding);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target.matches("input, select");
  if (event.key === "Escape") clearFilters();
  else if (event.key === "Enter" && event.target.id === "search") step(1);
  else if (event.key === "/" && !typing) byId("search").focus();
  else if (event.key === "j" && !typing) step(1);
  else if (event.key === "k" && !typing) step(-1);
  else return;
  if (event.key !== "Escape") event.preventDefault();
}

function foldAll(open) {
  for (const finding of findings) if (!finding.hidden) finding.open = open;
}

if (findings.length) {
  document.addEventListener("keydown", onKey);
  byId("unfold").addEventListener("click", () => foldAll(true));
  byId("fold").addEventListener("click", () => foldAll(false));
  addEventListener("hashchange", () => reveal(location.hash));
  // Following the same link twice changes no hash.
  document.addEventListener("click", (event) => {
    if (event.target.closest("a")?.hash === location.hash) reveal(location.hash);
  });
  reveal(location.hash);
}
