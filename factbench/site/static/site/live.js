// Draws a benchmark's page again when a new board is published, keeping the reader's place.
"use strict";

const EVERY_MS = 4000;
const FOCUSABLE = "a[href], summary, [tabindex]";
const region = document.querySelector("[data-edition]");

async function read(address) {
  const response = await fetch(address, { cache: "no-cache", signal: AbortSignal.timeout(30000) });
  if (!response.ok) throw new Error(`${address} answered ${response.status}`);
  return response.text();
}

// Rows change places between boards, so a control is known by its section and its target.
function identity(element) {
  const target = element.getAttribute("href") ?? element.id;
  return `${element.closest("section[id]")?.id} ${element.tagName} ${target}`;
}

function swap(fresh) {
  const focused = region.contains(document.activeElement) && identity(document.activeElement);
  const { scrollX, scrollY } = window;
  const scrolled = [...region.querySelectorAll(".table-wrap")].map((t) => [t.id, t.scrollLeft]);
  for (const details of fresh.querySelectorAll("details[id]")) {
    details.open = document.getElementById(details.id)?.open ?? details.open;
  }

  region.replaceChildren(...fresh.childNodes);
  Object.assign(region.dataset, fresh.dataset);

  for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo(left, 0);
  if (focused) {
    const same = [...region.querySelectorAll(FOCUSABLE)].find((e) => identity(e) === focused);
    (same ?? document.getElementById("content")).focus({ preventScroll: true });
  }
  window.scrollTo(scrollX, scrollY);
}

async function refresh() {
  if (document.hidden || !getSelection().isCollapsed) return;
  if ((await read(region.dataset.poll)) === region.dataset.edition) return;
  const page = new DOMParser().parseFromString(await read(location.href), "text/html");
  swap(page.querySelector("[data-edition]"));
}

async function poll() {
  await refresh().catch(() => {}); // The server is away: keep this board, and ask again later.
  if (region.dataset.poll) setTimeout(poll, EVERY_MS);
}

if (region.dataset.poll) setTimeout(poll, EVERY_MS);
