// Users' text only ever becomes a text node or an attribute's value.
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name.slice(2), guarded(value));
    else if (value !== false && value != null) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

export const button = (attributes, ...children) => element("button", { type: "button", ...attributes }, ...children);

export const key = (letter) => element("kbd", { "aria-hidden": "true" }, letter);

export const percent = (share) => `${Math.round(100 * share)}%`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// For screen readers.
export function announce(message) {
  document.getElementById("announcement").textContent = message;
}

export function showProblem(message) {
  const problem = document.getElementById("problem");
  problem.replaceChildren(...(message ? [element("span", {}, message), button({ onclick: () => showProblem("") }, "Dismiss")] : []));
}

// A handler whose failure is shown on the page.
export const guarded = (handler) => async (...values) => {
  try {
    await handler(...values);
  } catch (error) {
    showProblem(error.message);
  }
};

export function download(name, blob) {
  element("a", { href: URL.createObjectURL(blob), download: name }).click();
}

// A list that grows by pages. `load(offset)` gives the next items' views, and how many there are in all.
export function pagedList(list, noun, load) {
  const more = button({ class: "more", hidden: true, onclick: showMore });
  async function showMore() {
    const offset = list.childElementCount;
    const { views, total } = await load(offset);
    if (offset !== list.childElementCount) return;
    list.append(...views);
    const left = total - list.childElementCount;
    if (document.activeElement === more) views[0]?.querySelector("[tabindex], summary, button")?.focus();
    Object.assign(more, { hidden: left <= 0, textContent: `More ${noun} (${left.toLocaleString("en")} left)` });
  }
  return { more, showMore };
}
