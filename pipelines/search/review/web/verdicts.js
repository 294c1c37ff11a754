// The verdicts, their undoing and their contradictions. A verdict is {first, second, is_duplicate}.
import { announce, button, element } from "dom";
import { nameOf } from "texts";

export const keyOf = ({ first, second }) => JSON.stringify([first.id, second.id].sort());

export const wordFor = (label) => (label ? "same" : "different");

export class Verdicts extends EventTarget {
  #byPair;
  #keep;
  #history = [];
  #turn = Promise.resolve();

  // `keep(pair, label)` stores one change. The label null takes a verdict back.
  constructor(verdicts, keep) {
    super();
    this.#byPair = new Map(verdicts.map((verdict) => [keyOf(verdict), verdict]));
    this.#keep = keep;
  }

  get all() {
    return [...this.#byPair.values()];
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  of(pair) {
    return this.#byPair.get(keyOf(pair))?.is_duplicate ?? null;
  }

  // One undo takes back all of these pairs.
  give(pairs, label) {
    return this.#inTurn(async () => {
      const step = [];
      for (const pair of pairs) {
        const before = this.of(pair);
        await this.#set(pair, label);
        if (step.push([pair, before]) === 1) this.#history.push(step);
      }
    });
  }

  // Gives the first pair that was changed back.
  undo() {
    return this.#inTurn(async () => {
      const step = this.#history.at(-1) ?? [];
      for (const [pair, before] of step) await this.#set(pair, before);
      this.#history.pop();
      announce(step.length ? "Undone" : "Nothing to undo");
      return step[0]?.[0];
    });
  }

  // Each is a "different", and then the chain of "same" that joins its two rows. Exact copies count as one.
  contradictions() {
    const links = new Map();
    for (const verdict of this.all.filter((each) => each.is_duplicate)) {
      const [a, b] = [verdict.first.copy, verdict.second.copy];
      for (const [from, to] of [[a, b], [b, a]]) (links.get(from) ?? links.set(from, []).get(from)).push([to, verdict]);
    }
    return this.all.flatMap((apart) => {
      if (apart.is_duplicate) return [];
      const chains = new Map([[apart.first.copy, []]]);
      for (const [from, chain] of chains) {
        for (const [to, verdict] of links.get(from) ?? []) if (!chains.has(to)) chains.set(to, [...chain, verdict]);
      }
      const chain = chains.get(apart.second.copy);
      return chain?.length ? [[apart, ...chain]] : [];
    });
  }

  async #set({ first, second }, label) {
    const verdict = { first, second, is_duplicate: label };
    await this.#keep(verdict, label);
    this.#byPair.delete(keyOf(verdict));
    if (label !== null) this.#byPair.set(keyOf(verdict), verdict);
  }

  // Changes are stored in the order in which they were made.
  #inTurn(change) {
    const done = this.#turn.then(change).finally(() => this.dispatchEvent(new Event("change")));
    this.#turn = done.catch(() => {});
    return done;
  }
}

const pairOfToggles = new WeakMap();

// "Same" and "Different" for one pair. Pressing the pressed one takes the verdict back.
export function togglesView(verdicts, pair) {
  const name = `${nameOf(pair.first)} and ${nameOf(pair.second)}`;
  const toggles = [true, false].map((label) =>
    button(
      { class: wordFor(label), "aria-label": `${name}: ${wordFor(label)}`, onclick: () => verdicts.give([pair], verdicts.of(pair) === label ? null : label) },
      label ? "Same" : "Different",
    ),
  );
  const view = element("div", { class: "toggles" }, toggles);
  pairOfToggles.set(view, pair);
  refreshToggles(verdicts, [view]);
  return view;
}

export function refreshToggles(verdicts, views = document.querySelectorAll(".toggles")) {
  for (const view of views) {
    const label = verdicts.of(pairOfToggles.get(view));
    view.children[0].setAttribute("aria-pressed", label === true);
    view.children[1].setAttribute("aria-pressed", label === false);
  }
}

// Keys for a view whose pairs are `.pair` elements with toggles inside.
export function keysForPairs(verdicts, view) {
  const all = () => [...view.querySelectorAll(".pair")];
  const current = () => document.activeElement.closest(".pair");
  const pairIn = (shown) => pairOfToggles.get(shown.querySelector(".toggles"));
  const move = (step) => all()[Math.max(all().indexOf(current()) + step, 0)]?.focus();
  async function give(label) {
    const shown = current();
    move(1);
    if (!shown) return;
    await verdicts.give([pairIn(shown)], label);
    announce(`${nameOf(pairIn(shown).first)}: ${wordFor(label)}`);
  }
  async function undo() {
    const pair = await verdicts.undo();
    if (pair) all().find((shown) => keyOf(pairIn(shown)) === keyOf(pair))?.focus();
  }
  return { s: () => give(true), d: () => give(false), n: () => move(1), p: () => move(-1), u: undo };
}
