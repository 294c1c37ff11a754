"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const [slider, list, more, save] = ["threshold", "groups", "more", "save"].map((id) => document.getElementById(id));
const GROUPS_AT_A_TIME = 40;
const ROWS_AT_A_TIME = 25;
const labels = new Map();
let groups = [];
let isSaved = true;

// Users' text only ever becomes a text node.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Each group is a list of rows, the one to keep first.
function groupsAt(threshold) {
  const parent = data.texts.map((_, text) => text);
  const root = (text) => {
    while (parent[text] !== text) text = parent[text] = parent[parent[text]];
    return text;
  };
  for (const [a, b, level] of data.merges) if (level >= threshold) parent[root(a)] = root(b);
  const joined = Map.groupBy(parent.keys(), root);
  return [...joined.values()]
    .map((texts) => texts.sort((a, b) => data.texts[a].rank - data.texts[b].rank))
    .filter(([kept]) => data.texts[kept].isTarget)
    .map((texts) => texts.flatMap((text) => data.texts[text].rows.map(([id, key, link]) => ({ id, key, link, text }))))
    .filter((rows) => rows.length > 1)
    .sort((a, b) => b.length - a.length || data.texts[a[0].text].rank - data.texts[b[0].text].rank);
}

// The browser knows the words of scripts without spaces too, and keeps "3.8.2" and "doesn't" whole.
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
const pieces = (text) => (data.texts[text].pieces ??= [...segmenter.segment(data.texts[text].text)]);

function marked(text, others) {
  const known = others.map((other) => new Set(pieces(other).map(({ segment }) => segment.toLowerCase())));
  const isOwn = (word) => known.length && known.every((words) => !words.has(word.toLowerCase()));
  const parts = pieces(text).map(({ segment, isWordLike }) =>
    isWordLike && isOwn(segment) ? element("mark", {}, segment) : segment,
  );
  return element("div", { className: "text", dir: "auto" }, ...parts, data.texts[text].isCut ? " …" : "");
}

// A link is an http or https address, or nothing.
function nameView({ id, key, link }) {
  const name = link ? element("a", { href: link, target: "_blank", rel: "noreferrer" }, key || id) : key || id;
  return element("div", { className: "id", title: id }, name);
}

const keyOf = (row, kept) => JSON.stringify([row.id, kept.id]);

function setLabel(row, kept, label) {
  const texts = [row, kept].map(({ text }) => data.texts[text].text);
  if (label === null) labels.delete(keyOf(row, kept));
  else labels.set(keyOf(row, kept), [row.id, kept.id, ...texts, String(label)]);
  isSaved = save.disabled = !labels.size;
  save.textContent = labels.size ? `Save labels (${labels.size})` : "Save labels";
}

function rowView(row, kept) {
  const [probability, reason] = row.text === kept.text ? [1, "exact copy"] : data.matches[`${row.text} ${kept.text}`];
  const [likeness, warning] = reason.split("; check: ");
  const boxes = ["different", "same"].map((className, label) =>
    element("input", {
      type: "checkbox",
      className,
      checked: labels.get(keyOf(row, kept))?.at(-1) === String(label),
      onchange() {
        boxes[1 - label].checked = false;
        setLabel(row, kept, this.checked ? label : null);
      },
    }),
  );
  const why = element("div", { className: "reason" }, `${probability.toFixed(2)} · ${likeness} `);
  if (warning) why.append(element("span", { className: "warning" }, `· ${warning}`));
  return element(
    "div",
    { className: "row" },
    nameView(row),
    element("div", {}, marked(row.text, [kept.text]), why),
    element("div", { className: "verdict" }, ...boxes.toReversed().map((box) => element("label", {}, box, box.className))),
  );
}

function groupView([kept, ...others]) {
  const rest = element("button", { type: "button", onclick: showRows });
  const all = element("button", { type: "button", className: "all", onclick: tickShown }, "All the same");
  const compared = others.slice(0, ROWS_AT_A_TIME).map(({ text }) => text);
  const view = element(
    "section",
    { className: "group" },
    element("h2", {}, `${(others.length + 1).toLocaleString("en")} rows`, all),
    element(
      "div",
      { className: "row kept" },
      nameView(kept),
      marked(kept.text, compared),
      element("div", { className: "note" }, data.against ? "in the other file" : "kept"),
    ),
    rest,
  );
  function showRows() {
    rest.before(...others.splice(0, ROWS_AT_A_TIME).map((row) => rowView(row, kept)));
    Object.assign(rest, { hidden: !others.length, textContent: `More rows (${others.length} left)` });
  }
  function tickShown() {
    for (const box of view.querySelectorAll(".same:not(:checked)")) box.click();
  }
  showRows();
  return view;
}

function showGroups() {
  const shown = list.childElementCount;
  list.append(...groups.slice(shown, shown + GROUPS_AT_A_TIME).map(groupView));
  more.hidden = list.childElementCount === groups.length;
}

function regroup(threshold) {
  groups = groupsAt(threshold);
  const surplus = groups.reduce((sum, rows) => sum + rows.length - 1, 0);
  const [duplicates, rows, count] = [surplus, data.rowCount, groups.length].map((n) => n.toLocaleString("en"));
  document.getElementById("summary").textContent = `${duplicates} of ${rows} rows are duplicates, in ${count} groups.`;
  document.getElementById("value").textContent = threshold;
  list.replaceChildren();
  showGroups();
}

// The apostrophe keeps a spreadsheet from running a cell as a formula.
const csvCell = (cell) => `"${cell.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

save.onclick = () => {
  const lines = [["id1", "id2", "text1", "text2", "label"], ...labels.values()].map((row) => row.map(csvCell).join(","));
  const file = new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "labels.csv" }).click();
  isSaved = true;
};
more.onclick = showGroups;
new IntersectionObserver(([entry]) => entry.isIntersecting && showGroups(), { rootMargin: "600px" }).observe(more);
window.onbeforeunload = (event) => (isSaved ? undefined : event.preventDefault());
Object.assign(slider, { min: data.floor, value: data.threshold });
slider.oninput = () => regroup(Math.max(Number(slider.valueAsNumber.toFixed(2)), data.floor));
regroup(data.threshold);
