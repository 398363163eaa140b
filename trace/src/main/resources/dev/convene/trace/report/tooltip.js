
// The tooltip. It always describes what is under the pointer, also when the page or the timeline moves beneath it.

const describers = new WeakMap();
let pointer = null;

/** Gives an element a tooltip. `describe` gets a position in the element, and returns lines of text or null. */
const addTooltip = (node, describe) => describers.set(node, describe);

function refreshTooltip() {
  let node = pointer && !pointer.buttons && document.elementFromPoint(pointer.clientX, pointer.clientY);
  while (node && !describers.has(node)) node = node.parentElement;
  const box = $("tip"), origin = node && node.getBoundingClientRect();
  const lines = node && describers.get(node)(pointer.clientX - origin.left, pointer.clientY - origin.top);
  box.hidden = !lines;
  if (!lines) return;
  box.textContent = lines.filter(Boolean).join("\n");
  const beside = (at, length, room) => Math.max(0, at + 16 + length < room ? at + 16 : at - 12 - length) + "px";
  box.style.left = beside(pointer.clientX, box.offsetWidth, document.documentElement.clientWidth);
  box.style.top = beside(pointer.clientY, box.offsetHeight, innerHeight);
}

function trackPointer(event) {
  pointer = event;
  refreshTooltip();
}

addEventListener("pointermove", trackPointer);
addEventListener("pointerup", trackPointer);
addEventListener("scroll", refreshTooltip, {capture: true});
document.documentElement.onpointerleave = () => trackPointer(null);
