// What every form of the portal and the admin gets: a draft that outlasts the page, the focus in
// a field after a refusal, and a warning of a date in the future.
"use strict";

(() => {
  const PREFIX = "draft ";
  const person = document.currentScript.dataset.person;
  // The last three are the admin's ways of picking rows, which it builds afresh for each page.
  const UNTYPED = `[type=hidden], [type=file], [type=password], [type=submit],
    [name=_selected_action], .selectfilter, .filtered`;
  const TICKED = "[type=checkbox], [type=radio]";

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // The controls that a person fills in, by name.
  function controlsOf(form) {
    const byName = new Map();
    for (const control of form.querySelectorAll(":is(input, textarea, select)[name]")) {
      if (control.matches(UNTYPED)) continue;
      byName.set(control.name, [...(byName.get(control.name) ?? []), control]);
    }
    return byName;
  }

  // What the controls of one name hold, as a list of values with the words that show them.
  function read(controls) {
    return controls.flatMap((control) => {
      if (control.options) {
        return [...control.selectedOptions].map(({ value, text }) => ({ value, text }));
      }
      if (!control.matches(TICKED)) return [{ value: control.value, text: control.value }];
      if (!control.checked) return [];
      return [{ value: control.value, text: control.labels[0]?.textContent.trim() }];
    });
  }

  const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

  function write(control, held) {
    const holds = (value) => held.some((one) => one.value === value);
    if (control.matches(TICKED)) {
      control.checked = holds(control.value);
    } else if (control.options) {
      // A list that is searched as one types starts with only the stored choices.
      for (const { value, text } of control.matches(".admin-autocomplete") ? held : []) {
        const listed = [...control.options].some((option) => option.value === value);
        if (!listed) control.add(new Option(text, value));
      }
      for (const option of control.options) option.selected = holds(option.value);
    } else {
      control.value = held[0].value;
    }
    control.closest("details")?.setAttribute("open", "");
  }

  // A draft holds only the fields that were changed, so putting it back undoes nobody's work on
  // the others. It lasts as long as the tab, or until the server says that the form was saved.
  class Draft {
    constructor(form, key) {
      this.form = form;
      this.key = key;
      const random = [...crypto.getRandomValues(new Uint8Array(16))];
      const id = random.map((byte) => byte.toString(16).padStart(2, "0")).join("");
      this.kept = JSON.parse(sessionStorage.getItem(key)) ?? { id, fields: {} };
      this.last = new Map();
    }

    restore() {
      const controls = controlsOf(this.form);
      const overtaken = [];
      let restored = false;
      for (const [name, { was, now }] of Object.entries(this.kept.fields)) {
        const named = controls.get(name);
        if (same(was, now) || (named && same(read(named), now))) continue;
        restored = true;
        if (!named) {
          this.holdForLater(name, now);
          continue;
        }
        if (!same(read(named), was)) overtaken.push([named[0], read(named)]);
        for (const control of named) write(control, now);
      }
      for (const [name, named] of controls) this.last.set(name, read(named));
      if (restored) this.announce(overtaken);
    }

    // Part of a form may be fetched by a script, which sends these values along.
    holdForLater(name, held) {
      const inputs = held.map(({ value }) => element("input", { type: "hidden", name, value }));
      this.form.querySelector("[data-fetched]")?.append(...inputs);
    }

    announce(overtaken) {
      const discard = element("button", { type: "button" }, "Discard it");
      discard.addEventListener("click", () => {
        sessionStorage.removeItem(this.key);
        location.replace(location.pathname + location.search);
      });
      const words = "What you typed is back in the form. It has not been saved. ";
      const notice = element("div", { className: "notice draft", role: "status" });
      notice.append(element("p", {}, words, discard));
      for (const [control, stored] of overtaken) {
        const label = control.closest("fieldset:not(.module)")?.querySelector("legend") ?? control.labels[0];
        const field = label?.textContent.trim().replace(/:$/, "") ?? control.name;
        const value = stored.map(({ text }) => text).join(", ");
        notice.append(element("p", {}, `Meanwhile “${field}” was saved as “${value}”.`));
      }
      this.form.prepend(notice);
    }

    save() {
      let changed = false;
      for (const [name, named] of controlsOf(this.form)) {
        const [before, now] = [this.last.get(name) ?? [], read(named)];
        if (same(before, now)) continue;
        this.kept.fields[name] = { was: this.kept.fields[name]?.was ?? before, now };
        this.last.set(name, now);
        changed = true;
      }
      if (changed) sessionStorage.setItem(this.key, JSON.stringify(this.kept));
    }

    // The server knows a repeat by this id, and names it in a cookie once the form is saved.
    send({ submitter }) {
      this.form.elements._draft?.remove();
      this.save();
      if (!sessionStorage.getItem(this.key) || submitter?.matches("[data-keeps-draft]")) return;
      this.form.append(element("input", { type: "hidden", name: "_draft", value: this.kept.id }));
    }
  }

  function dropSavedDrafts() {
    for (const key of Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX))) {
      const cookie = `saved-${JSON.parse(sessionStorage.getItem(key)).id}=`;
      if (!document.cookie.includes(cookie)) continue;
      sessionStorage.removeItem(key);
      document.cookie = `${cookie}; max-age=0; path=/`;
    }
  }

  function keepDraft(form) {
    // `form.action` would be a control of that name, if there is one.
    const address = new URL(form.getAttribute("action") ?? "", location.href);
    for (const name of ["_changelist_filters", "reword"]) address.searchParams.delete(name);
    const key = `${PREFIX}${person} ${address.pathname}?${address.searchParams}`;
    // A page that has put its fields away names the address at which a draft can go back in them.
    if (form.dataset.fieldsAt && sessionStorage.getItem(key)) location.replace(form.dataset.fieldsAt);
    if (!controlsOf(form).size) return;
    const draft = new Draft(form, key);
    draft.restore();
    // Scripts fill some fields with no event, so the form is read once more on leaving.
    for (const type of ["input", "change", "pagehide"]) addEventListener(type, () => draft.save());
    form.addEventListener("submit", (event) => draft.send(event));
  }

  // What is typed next then lands in a field, and is never taken for a shortcut.
  function focusAfterRefusal() {
    const refusal = document.querySelector(".refusal, .errornote");
    if (!refusal) return;
    const atFault = document.querySelector("[aria-invalid=true]:is(input, textarea, select)");
    const first = document.querySelector("#content form[method=post] :is(textarea, [type=text])");
    (atFault ?? first)?.focus({ preventScroll: true });
    (atFault ?? refusal).scrollIntoView({ block: "center" });
  }

  function warnOfTheFuture(day) {
    const warning = element("p", { className: "errorlist", role: "status" });
    const check = () => {
      const early = new Date(`${day.value}T00:00`) > new Date();
      warning.textContent = early ? "This date is in the future." : "";
    };
    day.after(warning);
    day.addEventListener("input", check);
    check();
  }

  dropSavedDrafts();
  document.querySelectorAll("form[method=post]:not(#changelist-form)").forEach(keepDraft);
  focusAfterRefusal();
  document.querySelectorAll("input[data-past]").forEach(warnOfTheFuture);
})();
