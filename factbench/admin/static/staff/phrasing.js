// Warnings, similar claims and what colleagues have done, refreshed as the claim is typed.
"use strict";

const form = document.getElementById("phrasing");
const claim = form.elements.text;
const day = form.elements.claimed_on;
let timer, asking, sent;

async function advise() {
  asking?.abort();
  asking = new AbortController();
  try {
    const options = { method: "POST", body: new FormData(form), signal: asking.signal };
    const reply = await fetch(form.dataset.advice, { ...options, redirect: "error" });
    if (!reply.ok) throw new Error(reply.statusText);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    for (const id of ["colleague", "warnings", "similar"]) {
      const [shown, next] = [document, fresh].map((page) => page.getElementById(id));
      if (shown.innerHTML !== next.innerHTML) shown.replaceChildren(...next.childNodes);
    }
  } catch (error) {
    if (error.name === "AbortError") return;
    document.getElementById("similar").textContent = "Similar claims could not be fetched.";
  }
}

form.addEventListener("input", ({ target }) => {
  if (target === claim || target === day) {
    clearTimeout(timer);
    timer = setTimeout(advise, 200);
  } else if (target.name.startsWith("ruling.")) {
    for (const box of document.getElementsByName(target.name)) box.checked &&= box === target;
  }
});

form.addEventListener("click", ({ target }) => {
  if (target.dataset.wording === undefined) return;
  claim.value = target.dataset.wording;
  day.value = target.dataset.day || day.value;
  claim.focus();
  advise();
});

// A claim cannot be taken back, so a stray Enter in a field submits nothing.
form.addEventListener("keydown", (event) => {
  const plain = !event.ctrlKey && !event.metaKey && !event.isComposing;
  if (event.key === "Enter" && plain && event.target.matches("input")) event.preventDefault();
});

claim.setSelectionRange(claim.value.length, claim.value.length);
advise();
