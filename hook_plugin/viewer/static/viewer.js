// Search as you type, and keys. Every page works without this.

const PAUSE_MS = 120;
const form = document.querySelector("#search");
const box = form.elements.q;
const main = document.querySelector("main");
const offline = document.querySelector("#offline");

const here = () => location.pathname + location.search;
let shown = here();
let latest = new AbortController();

async function search(signal) {
  const url = `${form.action}?${new URLSearchParams(new FormData(form))}`;
  const html = await (await fetch(url, { signal })).text();
  const page = new DOMParser().parseFromString(html, "text/html");
  signal.throwIfAborted();
  main.replaceChildren(...page.querySelector("main").childNodes);
  main.removeAttribute("aria-busy");
  offline.hidden = true;
  document.querySelector(".side [aria-current]")?.removeAttribute("aria-current");
  document.querySelector("#announcer").textContent = main.querySelector("h1").textContent;
  // One step back leaves the search, however many letters were typed.
  history[location.pathname === "/search" ? "replaceState" : "pushState"](null, "", url);
  document.title = page.title;
  shown = here();
}

box.addEventListener("input", () => {
  latest.abort();
  const { signal } = (latest = new AbortController());
  main.setAttribute("aria-busy", "true");
  setTimeout(() => search(signal).catch(() => signal.aborted || (offline.hidden = false)), PAUSE_MS);
});
form.addEventListener("submit", () => latest.abort());

function startSearch() {
  box.focus();
  box.select();
}

function move(step) {
  const rows = [...main.querySelectorAll(".open")];
  const at = rows.findIndex((row) => row.closest("li").contains(document.activeElement));
  (at + step < 0 ? box : rows[at + step])?.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const isTyping = event.target.matches("input, textarea, select");
  const isInList = event.target === box || event.target.matches(".open");
  if (event.key === "/" && !isTyping) startSearch();
  else if ((event.key === "j" && !isTyping) || (event.key === "ArrowDown" && isInList)) move(1);
  else if ((event.key === "k" && !isTyping) || (event.key === "ArrowUp" && isInList)) move(-1);
  else return;
  event.preventDefault();
});

addEventListener("popstate", () => here() === shown || location.reload());
// A page that the browser kept for its back button may show what has been forgotten since.
addEventListener("pagehide", (event) => event.persisted && main.replaceChildren());
addEventListener("pageshow", (event) => event.persisted && location.reload());

// In a long exchange, start at the words that the cell came from.
const mark = main.querySelector(".scrolls mark");
if (mark) mark.closest(".scrolls").scrollTop = mark.offsetTop - 96;
