
// Draws the messages of the timeline as arrows.

const MAX_ARROWS = 500;

/** Returns the number of messages in view. It draws their arrows only if they are few enough to be told apart. */
function drawArrows(context, x) {
  const visible = [];
  for (let i = 0; i < data.arrows.length; i += 4) {
    const sent = data.arrows[i + 2], arrived = sent + data.arrows[i + 3];
    if (sent <= view.to && arrived >= view.from) visible.push([data.arrows[i], data.arrows[i + 1], sent, arrived]);
  }
  if (visible.length > MAX_ARROWS) return visible.length;
  context.strokeStyle = context.fillStyle = visible.length > 100 ? "#1b243066" : "#1b2430aa";
  context.lineWidth = 0.8;
  visible.forEach(arrow => drawArrow(context, x, ...arrow));
  return visible.length;
}

/** Clips the arrow here, since a canvas draws badly to points that are millions of pixels away. */
function drawArrow(context, x, from, to, sent, arrived) {
  const [start, end] = [from, to].map(track => middle(rowOfTrack.get(track)));
  const y = moment => start + (end - start) * (moment - sent) / (arrived - sent);
  const x1 = x(sent), y1 = sent < view.from ? y(view.from) : start;
  const x2 = x(arrived), y2 = arrived > view.to ? y(view.to) : end;
  context.beginPath();
  context.moveTo(x1, y1);
  context.lineTo(x2, y2);
  context.stroke();
  if (arrived > view.to) return;
  const angle = Math.atan2(y2 - y1, x2 - x1);
  context.beginPath();
  context.moveTo(x2, y2);
  for (const turn of [-0.4, 0.4]) context.lineTo(x2 - 6 * Math.cos(angle + turn), y2 - 6 * Math.sin(angle + turn));
  context.fill();
}
