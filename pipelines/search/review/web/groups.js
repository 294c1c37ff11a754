// The groups at a threshold, the largest first.
import { announce, button, counted, element, guarded, key, pagedList } from "dom";
import { nameOf, reasonView, rowView } from "texts";
import { keysForPairs, togglesView } from "verdicts";

export function groupsView(source, verdicts) {
  const slider = element("input", { id: "threshold", type: "range", min: source.floor, max: 1, step: "any", oninput: slide });
  const value = element("output", { for: "threshold" });
  const summary = element("p", { id: "summary", role: "status" });
  const body = element("div");
  let timer;
  slider.value = value.textContent = source.threshold;

  function slide() {
    value.textContent = source.threshold = Math.max(Number(slider.valueAsNumber.toFixed(2)), source.floor);
    clearTimeout(timer);
    timer = setTimeout(guarded(show), source.patience);
  }

  async function show() {
    const { threshold } = source;
    const list = element("div");
    let said;
    const { more, showMore } = pagedList(list, "groups", async (offset) => {
      const page = await source.groups(threshold, offset);
      said = `${page.duplicates.toLocaleString("en")} of ${counted(page.rows, "row")} are duplicates, in ${counted(page.total, "group")}.`;
      if (page.is_current === false) said += " Later changes are still being compared.";
      return { views: page.groups.map((group) => groupView(source, verdicts, group, threshold)), total: page.total };
    });
    await showMore();
    if (threshold !== source.threshold) return;
    summary.textContent = said;
    body.replaceChildren(list, more);
  }

  const view = element(
    "div",
    {},
    element("h2", {}, "Groups"),
    element("div", { class: "controls" }, element("label", { for: "threshold" }, "Threshold"), slider, value),
    summary,
    element(
      "p",
      { class: "note" },
      "Say whether one answer would serve a row and the first of its group. Where two are alike, their differences are marked.",
      element("span", { class: "keys" }, " Keys: ", key("N"), " next, ", key("P"), " previous, ", key("S"), " same, ", key("D"), " different, ", key("U"), " undo."),
    ),
    body,
  );
  return { name: "Groups", view, keys: keysForPairs(verdicts, view), show };
}

function groupView(source, verdicts, group, threshold) {
  const [kept, ...first] = group.rows;
  const pairs = [];
  const list = element("div");
  const { more, showMore } = pagedList(list, "rows", async (offset) => {
    const rows = offset ? (await source.group(group.number, threshold, offset + 1)).rows : first;
    return { views: rows.map(memberView), total: group.size - 1 };
  });

  function memberView(row) {
    const pair = { first: row, second: kept };
    pairs.push(pair);
    const view = rowView(row, [kept], reasonView(row));
    view.append(togglesView(verdicts, pair));
    return element("div", { class: "pair", tabindex: -1, role: "group", "aria-label": `Row ${nameOf(row)}` }, view);
  }

  // It overrules no verdict.
  async function sayAllTheSame() {
    const apart = pairs.filter((pair) => verdicts.of(pair) === false).length;
    await verdicts.give(pairs.filter((pair) => verdicts.of(pair) === null), true);
    note.textContent = apart ? `You marked ${counted(apart, "row")} of these as different, which stands.` : "";
    announce(note.textContent || "Saved as the same");
  }

  const note = element("p", { class: "warning" });
  const keptView = rowView(kept, first, element("div", { class: "reason" }, source.keptNote));
  keptView.classList.add("kept");
  showMore();
  return element(
    "section",
    { class: "group" },
    element("header", {}, element("h3", {}, counted(group.size, "row")), button({ class: "all", "aria-label": `All the same as ${nameOf(kept)}`, onclick: sayAllTheSame }, "All the same")),
    note,
    keptView,
    list,
    more,
  );
}
