"use strict";
// Only one page of prompts is ever in the document, and texts enter it as text nodes alone.
const PAGE = 50;
const GROUPS = {
  hits: "Hits",
  alarms: "False alarms",
  dropped: "Missed: thrown away",
  unoffered: "Missed: never offered",
};
const byId = (id) => document.getElementById(id);
const { lang, prompts } = JSON.parse(byId("data").textContent);
const collator = new Intl.Collator("en");
const headers = [...document.querySelectorAll("th[data-key]")];
const state = { key: "recall", direction: 1, page: 0 };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const folded = (text) => text.normalize("NFKC").toLowerCase();

function searchable(prompt) {
  const translations = () => Object.values(prompt.groups).flatMap(([, rows]) => rows.map((row) => row[0]));
  return (prompt.searchable ??= folded([prompt.id, prompt.text, ...translations()].join("\n")));
}

function group(name, [count, rows]) {
  const items = rows.map(([text, weight, step]) => {
    const note = [step, weight === undefined ? "" : `${weight.toFixed(2)}%`].join(" ").trim();
    return element("li", {}, element("bdi", { lang }, text), element("span", { className: "note" }, note));
  });
  if (count > rows.length) items.push(element("li", { className: "note" }, `and ${count - rows.length} more`));
  const heading = element("h3", {}, element("i", { className: name }), `${GROUPS[name]} (${count})`);
  return element("div", {}, heading, element("ul", {}, ...items));
}

function details(prompt) {
  const groups = Object.keys(GROUPS).map((name) => group(name, prompt.groups[name]));
  const cell = element(
    "td",
    { className: "text", colSpan: headers.length + 1 },
    element("p", { className: "note" }, [prompt.id, ...prompt.flags].join(" · ")),
    element("div", { className: "groups" }, ...groups),
  );
  return element("tr", { className: "details" }, cell);
}

function row(prompt) {
  const opener = element("button", { ariaExpanded: "false" }, prompt.text || prompt.id);
  const figures = headers.slice(1).map(({ dataset: { key } }) =>
    element("td", {}, prompt[key].toFixed(key === "kept" ? 0 : 1)));
  const shares = { hits: prompt.recall, dropped: prompt.dropped, unoffered: prompt.unoffered };
  const parts = Object.entries(shares).map(([className, share]) =>
    element("span", { className, style: `width: ${share}%` }));
  const bar = element("td", {}, element("div", { className: "bar" }, ...parts));
  const made = element("tr", { className: "prompt" }, element("td", { className: "text" }, opener), ...figures, bar);
  made.addEventListener("click", () => {
    const wasOpen = opener.ariaExpanded === "true";
    opener.ariaExpanded = String(!wasOpen);
    if (wasOpen) made.nextElementSibling.remove();
    else made.after(details(prompt));
  });
  return made;
}

function show(changes) {
  const { key, direction, page } = Object.assign(state, { page: 0 }, changes);
  const query = folded(byId("search").value.trim());
  const found = prompts.filter((prompt) => !query || searchable(prompt).includes(query));
  const compare = key === "text" ? collator.compare : (a, b) => a - b;
  found.sort((a, b) => direction * compare(a[key], b[key]));
  const start = page * PAGE;
  const shown = found.slice(start, start + PAGE);
  byId("rows").replaceChildren(...shown.map(row));
  byId("count").textContent = found.length ? `${start + 1}–${start + shown.length} of ${found.length}` : "No match";
  byId("previous").disabled = page === 0;
  byId("next").disabled = start + PAGE >= found.length;
  for (const header of headers) {
    header.ariaSort = header.dataset.key !== key ? null : direction > 0 ? "ascending" : "descending";
  }
}

for (const header of headers) {
  const key = header.dataset.key;
  header.addEventListener("click", () => show({ key, direction: key === state.key ? -state.direction : 1 }));
}
byId("search").addEventListener("input", () => show({}));
byId("previous").addEventListener("click", () => show({ page: state.page - 1 }));
byId("next").addEventListener("click", () => show({ page: state.page + 1 }));
show({});
