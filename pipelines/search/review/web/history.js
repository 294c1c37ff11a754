// Every verdict, open to change, under those that contradict each other.
import { counted, element, pagedList } from "dom";
import { nameOf, rowView } from "texts";
import { keysForPairs, togglesView } from "verdicts";

const AT_A_TIME = 50;

export function historyView(verdicts) {
  const view = element("div");

  const pairView = ({ first, second }) =>
    element(
      "div",
      { class: "pair verdict", tabindex: -1, role: "group", "aria-label": `${nameOf(first)} and ${nameOf(second)}` },
      element("div", {}, rowView(first, [second]), rowView(second, [first])),
      togglesView(verdicts, { first, second }),
    );

  const contradictionView = ([apart, ...chain]) =>
    element(
      "section",
      { class: "group contradiction" },
      element("header", {}, element("h3", {}, `${nameOf(apart.first)} and ${nameOf(apart.second)} are different, but other verdicts join them`)),
      element("p", { class: "note" }, "Change one of these. Until then, the two stay apart."),
      [apart, ...chain].map(pairView),
    );

  async function show() {
    const all = verdicts.all.reverse();
    const list = element("div", { class: "group", id: "history", hidden: !all.length });
    const { more, showMore } = pagedList(list, "verdicts", (offset) => ({ views: all.slice(offset, offset + AT_A_TIME).map(pairView), total: all.length }));
    await showMore();
    view.replaceChildren(
      element("h2", {}, counted(all.length, "verdict")),
      element("p", { class: "note" }, all.length ? "The latest first. Press a verdict again to take it back." : "Give some in the queue, or in the groups."),
      ...verdicts.contradictions().slice(0, AT_A_TIME).map(contradictionView),
      list,
      more,
    );
  }

  return { name: "Verdicts", view, keys: keysForPairs(verdicts, view), show };
}
