// The page that `find -o groups.html` writes: all its data is inside, and the browser keeps its verdicts.
import { button, download, showProblem } from "dom";
import { groupsView } from "groups";
import { historyView } from "history";
import { queueView } from "queue";
import { showViews } from "shell";
import { keyOf, Verdicts } from "verdicts";

const GROUPS_AT_A_TIME = 40;
const ROWS_AT_A_TIME = 26;
const LABEL_CHARACTERS = 1000;
const data = JSON.parse(document.getElementById("data").textContent);

// Each group is a list of texts, the one to keep first. These are the groups that `--threshold` gives.
function groupsAt(threshold) {
  const parent = data.texts.map((_, text) => text);
  const root = (text) => {
    while (parent[text] !== text) text = parent[text] = parent[parent[text]];
    return text;
  };
  const { merges } = data.trees.find(({ floor }) => floor <= threshold);
  for (const [a, b, level] of merges) if (level >= threshold) parent[root(a)] = root(b);
  return [...Map.groupBy(parent.keys(), root).values()]
    .map((texts) => texts.sort((a, b) => data.texts[a].rank - data.texts[b].rank))
    .map((texts) => ({ texts, size: texts.reduce((sum, text) => sum + data.texts[text].rows.length, 0) }))
    .filter(({ texts, size }) => size > 1 && data.texts[texts[0]].isTarget)
    .sort((a, b) => b.size - a.size || data.texts[a.texts[0]].rank - data.texts[b.texts[0]].rank);
}

let grouped = {};

function groupOf(number, threshold, offset) {
  const { texts, size } = grouped[threshold][number - 1];
  const members = texts.flatMap((text) => data.texts[text].rows.map((row) => [row, text]));
  const rows = members.slice(offset, offset + ROWS_AT_A_TIME).map(([row, text]) => {
    const [probability, reason] = text === texts[0] ? [1, "exact copy"] : data.matches[`${text} ${texts[0]}`];
    return { ...row, probability, reason };
  });
  return { number, size, rows };
}

const source = {
  threshold: data.threshold,
  floor: data.trees.at(-1).floor,
  patience: 0,
  keptNote: data.against ? "in the other file" : "kept",
  expectedNote: "The figures are those of the verdicts that this page was made with.",
  endOfQueue: "That is all for this round. Save the labels, and run askonce find again with --labels labels.csv.",
  next: () => data.queue,
  expected: () => data.expected,
  group: groupOf,
  groups(threshold, offset) {
    const groups = grouped[threshold] ?? groupsAt(threshold);
    grouped = { [threshold]: groups };
    return {
      total: groups.length,
      rows: data.rowCount,
      duplicates: groups.reduce((sum, { size }) => sum + size - 1, 0),
      groups: groups.slice(offset, offset + GROUPS_AT_A_TIME).map((_, at) => groupOf(offset + at + 1, threshold, 0)),
    };
  },
};

// The browser keeps the changes that were made on any page of this export.
const given = new Map(data.verdicts.map((verdict) => [keyOf(verdict), verdict]));
let isAtRisk = false;

function storedChanges() {
  try {
    return JSON.parse(localStorage.getItem(data.storageKey)) ?? {};
  } catch {
    return {};
  }
}

function keep({ first, second }, label) {
  const short = ({ id, key, link, copy, text }) => ({ id, key, link, copy, text: text.slice(0, LABEL_CHARACTERS) });
  const pair = keyOf({ first, second });
  const change = { first: short(first), second: short(second), is_duplicate: label, was: given.get(pair)?.is_duplicate ?? null };
  try {
    localStorage.setItem(data.storageKey, JSON.stringify({ ...storedChanges(), [pair]: change }));
  } catch {
    if (!isAtRisk) showProblem("This browser can't keep the verdicts. Save the labels before you leave.");
    isAtRisk = true;
  }
}

// A labels file that has since been edited wins over the browser's memory.
const known = new Map(given);
for (const [pair, change] of Object.entries(storedChanges())) {
  if (!given.has(pair) || given.get(pair).is_duplicate === change.was) known.set(pair, change);
}
const verdicts = new Verdicts([...known.values()].filter((verdict) => verdict.is_duplicate !== null), keep);

// The apostrophe keeps a spreadsheet from running a cell as a formula.
const csvCell = (cell) => `"${cell.replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;

function saveLabels() {
  const start = ({ text }) => [...text.slice(0, 2 * LABEL_CHARACTERS)].slice(0, LABEL_CHARACTERS).join("");
  const rows = verdicts.all.map(({ first, second, is_duplicate }) => [first.id, second.id, start(first), start(second), String(+is_duplicate)]);
  const lines = [["id1", "id2", "text1", "text2", "label"], ...rows, ...data.strayLabels].map((row) => row.map(csvCell).join(","));
  download("labels.csv", new Blob(["\ufeff", lines.join("\n"), "\n"], { type: "text/csv" }));
  isAtRisk = false;
}

const save = button({ id: "save", class: "primary", "aria-keyshortcuts": "Control+S", title: "Ctrl+S", onclick: saveLabels });
function nameTheButton() {
  const count = verdicts.all.length;
  Object.assign(save, { disabled: !count, textContent: count ? `Save (${count})` : "Save" });
}
nameTheButton();
verdicts.addEventListener("change", nameTheButton);
document.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  save.click();
});
window.addEventListener("beforeunload", (event) => isAtRisk && event.preventDefault());
showViews([groupsView(source, verdicts), queueView(source, verdicts), historyView(verdicts)], verdicts, [save]);
