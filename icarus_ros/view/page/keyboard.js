// Each group of buttons with the class "keys" is one stop for Tab, and the arrow keys move within it.

const buttons = (group) => [...group.querySelectorAll("button:not([hidden])")];
const MOVES = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, Home: -Infinity, End: Infinity };
let lastGroup = null;

// Call it after drawing. If the button that had the focus has gone, its group keeps the focus.
export function mendFocus() {
  for (const group of document.querySelectorAll(".keys")) {
    const all = buttons(group);
    const focused = all.find((button) => button === document.activeElement);
    const stop = focused ?? all.find((button) => button.hasAttribute("aria-current")) ?? all[0];
    for (const button of all) button.tabIndex = button === stop ? 0 : -1;
    if (group === lastGroup && document.activeElement === document.body) {
      if (!all.length) group.tabIndex = -1;
      (all.at(-1) ?? group).focus({ preventScroll: true });
    }
  }
}

document.addEventListener("focusin", ({ target }) => (lastGroup = target.closest(".keys")));
document.addEventListener("pointerdown", () => (lastGroup = null));
document.addEventListener("keydown", (event) => {
  const group = event.target.closest(".keys");
  if (!group || !(event.key in MOVES) || event.altKey) return;
  const all = buttons(group);
  all[Math.min(all.length - 1, Math.max(0, all.indexOf(event.target) + MOVES[event.key]))]?.focus();
  event.preventDefault();
  mendFocus();
});
