
// Draws the timeline from its parts, and says what is in view.

const timelineFamilies = familiesInUse();

function familiesInUse() {
  const used = new Set([COMPUTING, WAITING, anyLogFull && UNRECORDED]);
  rows.forEach(row => row.spans.forEach(span => used.add(span.family)));
  return [COMPUTING, WAITING, STUCK, MESSAGES, COLLECTIVE, FILES, OTHER, REGION, UNRECORDED].filter(family => used.has(family));
}

function draw() {
  const context = resetCanvas(canvas, height), x = projection(), pixel = 1 / scale();
  drawTimeAxis(context, x);
  rows.forEach(row => drawRow(context, row, x, pixel));
  const arrows = drawArrows(context, x);
  drawRankAxis(context);
  $("view").textContent = [
    `Showing ${time(view.to - view.from)} of ${time(whole.to - whole.from)}.`,
    arrows > MAX_ARROWS ? "Zoom in to see messages."
      : data.leastWait ? `Arrows are the messages that were waited for ${time(data.leastWait)} or more.`
      : arrows ? "Arrows are messages." : "",
    data.resolution > 3 * pixel ? `Calls within ${time(data.resolution)} are merged; convene trace --from --to shows each.` : "",
    data.deeperRegions ? "Regions that nest more than 4 deep are only in trace.json." : "",
  ].filter(Boolean).join(" ");
  refreshTooltip();
}

legend("timeline-legend", timelineFamilies);
addEventListener("resize", draw);
draw();
