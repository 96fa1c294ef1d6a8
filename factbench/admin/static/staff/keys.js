// The desk's keys. An element with data-key is pressed by that key, and one with data-submit by
// Ctrl+Enter. In the inbox, keys also move among the rows and act on them.
"use strict";

const TYPED_IN = "textarea, select, input:not([type=checkbox], [type=radio])";
const rows = [...document.querySelectorAll(".model-lead #result_list tbody tr")];
const currentRow = () => rows.findIndex((row) => row.contains(document.activeElement));

function move(step) {
  const at = Math.max(0, Math.min(rows.length - 1, currentRow() + step));
  rows[at].querySelector("th a").focus();
}

function toggle() {
  rows[currentRow()]?.querySelector(".action-select").click();
}

function act(action) {
  const form = document.getElementById("changelist-form");
  if (!form.querySelector(".action-select:checked")) toggle();
  if (!form.querySelector(".action-select:checked")) return;
  sessionStorage.setItem("desk-row", currentRow());
  form.querySelector("select[name=action]").value = action;
  form.querySelector("button[name=index]").click();
}

const INBOX = {
  j: () => move(1),
  k: () => move(-1),
  x: toggle,
  d: () => act("dismiss"),
  s: () => act("submit"),
  "/": () => document.getElementById("searchbar").focus(),
};

// On a page that is for typing, letters are commands only after Esc. A word typed while the focus
// has strayed to a tick box or a link would otherwise skip or dismiss the lead.
const isForTyping = Boolean(document.querySelector("#content textarea"));
let lettersAreLive = !isForTyping;
document.addEventListener("focusin", ({ target }) => {
  if (isForTyping && target.matches(TYPED_IN)) lettersAreLive = false;
});

function freeTheLetters(focused) {
  lettersAreLive = true;
  if (focused.matches(TYPED_IN)) focused.blur();
}

function commandFor(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    const button = document.querySelector("[data-submit]");
    return button && (() => button.click());
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  if (event.key === "Escape") return () => freeTheLetters(event.target);
  if (!lettersAreLive || event.target.matches(TYPED_IN)) return null;
  const key = event.key.toLowerCase();
  if (rows.length && Object.hasOwn(INBOX, key)) return INBOX[key];
  const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (element?.dataset.focus) return () => document.getElementById(element.dataset.focus).focus();
  return element && (() => element.click());
}

document.addEventListener("keydown", (event) => {
  const command = event.key && !event.isComposing && commandFor(event);
  if (!command) return;
  event.preventDefault();
  // A key held down must not run on into the next lead.
  if (!event.repeat || "jk".includes(event.key)) command();
});

// After an action the inbox reloads; carry on from the same place.
const place = sessionStorage.getItem("desk-row");
sessionStorage.removeItem("desk-row");
if (place !== null && rows.length) move(Number(place) + 1);
