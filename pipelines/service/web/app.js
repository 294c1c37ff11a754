// The app that `askonce serve` and `askonce review` show.
import { keepToken, read, request } from "api";
import { button, download, element, guarded } from "dom";
import { groupsView } from "groups";
import { historyView } from "history";
import { queueView } from "queue";
import { searchView } from "search";
import { showViews } from "shell";
import { topicsView } from "topics";
import { Verdicts } from "verdicts";

const FILES = {
  "groups.xlsx": "Every row with its group, for a spreadsheet.",
  "groups.csv": "The same as CSV.",
  "labels.csv": "Your verdicts, for askonce find --labels.",
  "profile.json": "What they taught, with no text in it, for --profile.",
};

const source = {
  threshold: 0.5,
  floor: 0.01,
  patience: 200,
  keptNote: "kept",
  expectedNote: "Each is saved at once, and teaches the score. About 30 set it for your desk.",
  endOfQueue: "No pair is left to ask about.",
  next: async (count) => (await read("verdicts/next", { count })).pairs,
  expected: async () => (await read("verdicts/expected", { threshold: source.threshold })).expected,
  groups: (threshold, offset) => read("groups", { threshold, offset }),
  group: (number, threshold, offset) => read(`groups/${number}`, { threshold, offset }),
};

function keep({ first, second }, label) {
  const ids = { id1: first.id, id2: second.id };
  if (label === null) return request("verdicts", { method: "DELETE", query: ids });
  return request("verdicts", { method: "POST", body: { ...ids, is_duplicate: label } });
}

async function storedVerdicts() {
  const all = [];
  for (;;) {
    const { verdicts, total } = await read("verdicts", { offset: all.length, limit: 200 });
    if (all.push(...verdicts) >= total || !verdicts.length) return all;
  }
}

function exportView() {
  const save = async (name) => download(name, await (await request(`export/${name}`, { query: { threshold: source.threshold } })).blob());
  const note = element("p", { class: "note" });
  const files = Object.entries(FILES).map(([name, meaning]) => element("p", { class: "controls" }, button({ onclick: () => save(name) }, name), meaning));
  return {
    name: "Export",
    view: element("div", {}, element("h2", {}, "Export"), note, element("div", { class: "group" }, files)),
    show: async () => (note.textContent = `The groups are those at the threshold ${source.threshold}.`),
  };
}

function askForToken() {
  const token = element("input", { id: "token", type: "password", autocomplete: "current-password", required: true });
  const wrong = element("p", { class: "warning", role: "alert" });
  async function signIn(event) {
    event.preventDefault();
    keepToken(token.value.trim());
    if (!(await start())) wrong.textContent = "That is not the service's token.";
  }
  const form = element(
    "form",
    { onsubmit: signIn },
    element("label", { for: "token" }, "The service's token, which is its ASKONCE_TOKEN"),
    token,
    wrong,
    element("button", { class: "primary" }, "Open"),
  );
  document.querySelector("main").replaceChildren(form);
  token.focus();
}

// False where a token is needed.
async function start() {
  const stored = await storedVerdicts().catch((error) => {
    if (error.status !== 401) throw error;
  });
  if (!stored) return false;
  const verdicts = new Verdicts(stored, keep);
  showViews([queueView(source, verdicts), groupsView(source, verdicts), topicsView(), searchView(), historyView(verdicts), exportView()], verdicts);
  return true;
}

guarded(async () => (await start()) || askForToken())();
