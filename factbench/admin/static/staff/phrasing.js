// Warnings, similar claims and what colleagues have done, refreshed as the claim is typed.
"use strict";

const form = document.getElementById("phrasing");
const claim = form.elements.text;
const day = form.elements.claimed_on;
const NEWS_EVERY_MS = 5000;
let timer, asking;

// Sends the form so far, with the field `flag` if any, and redraws the parts that come back.
async function ask(flag, signal) {
  const body = new FormData(form);
  if (flag) body.set(flag, "");
  const reply = await fetch(form.dataset.advice, { method: "POST", body, signal });
  if (!reply.ok) throw new Error(reply.statusText);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
  for (const next of [...fresh.body.children]) {
    const shown = document.getElementById(next.id);
    if (shown.innerHTML !== next.innerHTML) shown.replaceChildren(...next.childNodes);
  }
}

async function advise(flag) {
  asking?.abort();
  asking = new AbortController();
  const failure = document.getElementById("advice-failed");
  try {
    await ask(flag, asking.signal);
    failure.hidden = true;
  } catch (error) {
    if (error.name !== "AbortError") failure.hidden = false;
  }
}

// A failure needs no word here, as the next turn tries again.
setInterval(() => document.hidden || ask("news_only").catch(() => {}), NEWS_EVERY_MS);

form.addEventListener("input", ({ target }) => {
  if (target.name.startsWith("ruling.")) {
    for (const box of document.getElementsByName(target.name)) box.checked &&= box === target;
    return;
  }
  clearTimeout(timer);
  timer = setTimeout(advise, 200, "typing");
});

form.addEventListener("click", ({ target }) => {
  if (target.dataset.wording === undefined) return;
  claim.value = target.dataset.wording;
  day.value = target.dataset.day || day.value;
  claim.focus();
  advise("typing");
});

// A claim cannot be taken back, so a stray Enter in a field submits nothing.
form.addEventListener("keydown", (event) => {
  const plain = !event.ctrlKey && !event.metaKey && !event.isComposing;
  if (event.key === "Enter" && plain && event.target.matches("input")) event.preventDefault();
});

claim.setSelectionRange(claim.value.length, claim.value.length);
advise();
