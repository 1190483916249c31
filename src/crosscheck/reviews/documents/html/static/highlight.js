// Colours code as it comes into view, by rules that most languages share. It only ever makes text nodes and spans.
const KEYWORDS =
  "and as async await break case catch class const continue def defer elif else enum except export false False " +
  "finally fn for from func function if impl import in interface is let match new nil None not null or private pub " +
  "public raise return static struct switch throw true True try var while with yield";
const TOKEN = new RegExp(
  [
    /(?<comment>(?:^|\s)(?:#|\/\/)\s.*)/.source,
    /(?<string>"(?:\\.|[^"\\])*"|\B'(?:\\.|[^'\\])*'|\b[bfr]'(?:\\.|[^'\\])*')/.source,
    /(?<number>\b\d[\d_.]*\b)/.source,
    `(?<keyword>\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b)`,
  ].join("|"),
  "g",
);
const PROSE_FILE = /\.(md|mdx|markdown|rst|txt|adoc)$/i;

function highlight(code) {
  const text = code.textContent;
  const pieces = [];
  let end = 0;
  for (const match of text.matchAll(TOKEN)) {
    const span = document.createElement("span");
    span.className = Object.keys(match.groups).find((name) => match.groups[name]);
    span.textContent = match[0];
    pieces.push(text.slice(end, match.index), span);
    end = match.index + match[0].length;
  }
  code.replaceChildren(...pieces, text.slice(end));
}

const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearScreen.unobserve(target);
      const listing = target.querySelector(".code[data-file]");
      if (listing && !PROSE_FILE.test(listing.dataset.file)) listing.querySelectorAll("code").forEach(highlight);
    }
  },
  { rootMargin: "100% 0px" },
);
for (const finding of findings) nearScreen.observe(finding);
