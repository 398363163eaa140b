
// Drawing on a canvas.

const FONT = getComputedStyle(document.body).fontFamily;
const TEXT = "#1b2430", FAINT = "#6a7482", ACCENT = "#c8431f";

/** Clears and resizes a canvas. Returns its context in CSS pixels, at twice the density or more for saved images. */
function resetCanvas(canvas, height, width = canvas.clientWidth) {
  const density = Math.max(2, devicePixelRatio);
  canvas.style.height = height + "px";
  canvas.width = Math.round(width * density);
  canvas.height = Math.round(height * density);
  const context = canvas.getContext("2d");
  context.scale(density, density);
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  context.textBaseline = "middle";
  return context;
}

function write(context, text, x, y, {color = TEXT, align = "left", font = "12px"} = {}) {
  context.font = `${font} ${FONT}`;
  context.fillStyle = color;
  context.textAlign = align;
  context.fillText(text, x, y);
}

const ruler = element("canvas").getContext("2d");

function textWidth(text, font = "12px") {
  ruler.font = `${font} ${FONT}`;
  return ruler.measureText(text).width;
}

/** The text, cut off with an ellipsis if it is wider than `width`. */
function fitted(text, width, font) {
  if (textWidth(text, font) <= width) return text;
  let kept = "";
  for (const character of text) {
    if (textWidth(kept + character + "…", font) > width) break;
    kept += character;
  }
  return kept + "…";
}
