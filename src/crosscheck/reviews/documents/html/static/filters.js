// Shows only the findings that match. The scripts are joined into one module, this one first.
const byId = (id) => document.getElementById(id);
const findings = [...document.querySelectorAll(".finding")];
const chips = [...document.querySelectorAll(".chips button")];
const fields = ["state", "reviewer", "search"].map(byId);
const texts = new Map();

function textOf(finding) {
  if (!texts.has(finding)) texts.set(finding, finding.textContent.toLowerCase());
  return texts.get(finding);
}

function applyFilters() {
  const severities = chips.filter((chip) => chip.getAttribute("aria-pressed") === "true").map((chip) => chip.value);
  const [state, reviewer, search] = fields.map((field) => field.value);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (finding) =>
    (!severities.length || severities.includes(finding.dataset.severity)) &&
    (!state || finding.dataset.states.split(" ").includes(state)) &&
    (!reviewer || finding.dataset.reviewers.split(" ").includes(reviewer)) &&
    words.every((word) => textOf(finding).includes(word));
  for (const finding of findings) finding.hidden = !matches(finding);
  for (const pile of document.querySelectorAll(".pile")) {
    pile.hidden = !pile.querySelector(".finding:not([hidden])");
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  byId("tally").textContent = `Showing ${shown.toLocaleString("en")} of ${findings.length.toLocaleString("en")}`;
  byId("clear").hidden = !(severities.length || state || reviewer || search);
  byId("no-match").hidden = shown > 0;
}

function clearFilters() {
  for (const chip of chips) chip.setAttribute("aria-pressed", false);
  for (const field of fields) field.value = "";
  applyFilters();
}

function filterAndShowFirst() {
  applyFilters();
  // The filters stay on screen in a long list, and a shorter list may end above it.
  if (byId("findings").getBoundingClientRect().top < 0) byId("findings").scrollIntoView();
}

if (findings.length) {
  for (const chip of chips) {
    chip.addEventListener("click", () => {
      chip.setAttribute("aria-pressed", chip.getAttribute("aria-pressed") !== "true");
      filterAndShowFirst();
    });
  }
  for (const field of fields) field.addEventListener("input", filterAndShowFirst);
  byId("clear").addEventListener("click", () => {
    clearFilters();
    chips[0].focus();
  });
  byId("filters").hidden = byId("controls").hidden = false;
  applyFilters();
  addEventListener("pageshow", applyFilters); // going back restores the fields and fires no input event
}
