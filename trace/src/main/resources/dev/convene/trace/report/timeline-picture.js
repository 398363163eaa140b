
// "Save as PNG": the timeline's view with the heading, the legend and the notes, so that it can be read alone.

function wrapped(text, width, font) {
  const lines = [];
  for (const word of text.split(" ")) {
    if (lines.length && textWidth(`${lines.at(-1)} ${word}`, font) <= width) lines.push(`${lines.pop()} ${word}`);
    else lines.push(fitted(word, width, font));
  }
  return lines;
}

function drawPicture() {
  const MARGIN = 20, width = canvas.clientWidth, picture = element("canvas"), texts = [], swatches = [];
  let y = MARGIN;
  function paragraph(text, font, lineHeight, color) {
    for (const line of wrapped(text, width, font)) {
      texts.push([line, MARGIN, y + lineHeight / 2, {font, color}]);
      y += lineHeight;
    }
  }
  paragraph(fitted(`${$("setting").textContent} · ${$("command").textContent}`, width, "13px"), "13px", 20, FAINT);
  paragraph($("verdict").textContent, "bold 24px", 36, TEXT);
  for (const line of $("detail").textContent.split("\n")) paragraph(line, "14px", 20, TEXT);
  for (const note of $("notes").children) paragraph(note.textContent, "13px", 20, "#5c4400");
  let x = MARGIN;
  y += 22;
  for (const {label, color} of timelineFamilies) {
    const length = 32 + textWidth(label, "13px");
    if (x + length > MARGIN + width) [x, y] = [MARGIN, y + 20];
    swatches.push([color, x, y - 6]);
    texts.push([label, x + 16, y, {font: "13px"}]);
    x += length;
  }
  const top = y + 16;
  y = top + height + 6;
  paragraph($("view").textContent, "12px", 18, FAINT);

  const context = resetCanvas(picture, y + MARGIN, width + 2 * MARGIN);
  context.drawImage(canvas, MARGIN, top, width, height);
  texts.forEach(text => write(context, ...text));
  for (const [color, left, upper] of swatches) {
    context.fillStyle = color;
    context.fillRect(left, upper, 11, 11);
  }
  return picture;
}

/** The name gives the program, the job's size and the view, so that pictures of different things differ in name. */
function pictureName() {
  const ends = [view.from, view.to].map(moment => timestamp(moment, (view.to - view.from) / 100, view.to).replace(" ", "").replace("µ", "u"));
  const program = data.program.split("/").at(-1) || "trace";
  return [program, plural(data.size, "rank").replaceAll(",", ""), ...ends].join("-").replace(/[^\p{L}\p{N}_.]+/gu, "-") + ".png";
}

$("save").onclick = () => Object.assign(element("a"), {href: drawPicture().toDataURL(), download: pictureName()}).click();
