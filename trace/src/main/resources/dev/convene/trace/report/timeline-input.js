
// Moves the timeline's view with the pointer, the wheel, the keys and the buttons.

const showOpening = () => show(opening.from, opening.to - opening.from);

let dragged = null;
canvas.onpointerdown = event => {
  if (event.button) return;
  dragged = event.clientX;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointerup = canvas.onpointercancel = () => dragged = null;
canvas.onpointermove = event => {
  if (dragged === null) return;
  pan(dragged - event.clientX);
  dragged = event.clientX;
};

// The plain wheel is left to the page, because a tall timeline fills the window. A pinch arrives as Ctrl and the wheel.
canvas.addEventListener("wheel", event => {
  const unit = event.deltaMode ? 16 : 1;
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(event.deltaY * unit * 0.003), timeAt(Math.max(LEFT, event.offsetX)));
  else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX * unit);
  else if (event.shiftKey) pan(event.deltaY * unit);
  else return;
  event.preventDefault();
}, {passive: false});

const KEYS = {
  ArrowLeft: () => pan(-100), ArrowRight: () => pan(100),
  "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), "0": showOpening,
};
// The keys also work while the pointer is over the timeline, so that they need no click on it first.
addEventListener("keydown", event => {
  if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!canvas.matches(":hover") && !canvas.parentElement.matches(":focus-within")) return;
  event.preventDefault();
  KEYS[event.key]();
});

$("zoom-in").onclick = () => zoom(0.5);
$("zoom-out").onclick = () => zoom(2);
$("zoom-reset").onclick = showOpening;
$("zoom-all").onclick = () => show(whole.from, Infinity);
