
// The communication matrix: the bytes that each rank sent to each other rank.

function showTraffic() {
  const canvas = $("traffic"), side = Math.ceil(data.size / data.group);
  const cell = (from, to) => data.traffic.slice(2 * (from * side + to), 2 * (from * side + to) + 2);
  const column = parity => data.traffic.filter((_, i) => i % 2 === parity);
  const most = largest(column(1));
  const label = i => data.group === 1 ? `rank ${i}` : `ranks ${i * data.group}-${Math.min(data.size, (i + 1) * data.group) - 1}`;
  const shade = share => `hsl(210 ${55 + 15 * share}% ${88 - 60 * share}%)`;
  canvas.hidden = !sum(column(0));
  const until = anyLogFull ? " before the logs were full" : "";
  $("traffic-hint").textContent = canvas.hidden ? `No point-to-point messages were sent${until}.`
    : `${size(sum(column(1)))} in ${plural(sum(column(0)), "point-to-point message")}${until}. Collectives are not in this picture.`
      + (data.group > 1 ? ` Each row and column adds up ${data.group} ranks.` : "");
  if (canvas.hidden) return;

  const LEFT = 56, TOP = 38, high = Math.min(44, 264 / side), wide = Math.min(110, (canvas.clientWidth - LEFT) / side);
  const context = resetCanvas(canvas, TOP + side * high), gap = high > 8 ? 2 : 0, every = Math.ceil(24 / high);
  write(context, "to rank", LEFT + side * wide / 2, 8, {color: FAINT, align: "center"});
  context.save();
  context.rotate(-Math.PI / 2);
  write(context, "from rank", -TOP - side * high / 2, 8, {color: FAINT, align: "center"});
  context.restore();
  for (let from = 0; from < side; from++) {
    if (from % every === 0) {
      write(context, from * data.group, LEFT - 8, TOP + (from + 0.5) * high, {align: "right"});
      write(context, from * data.group, LEFT + (from + 0.5) * wide, TOP - 10, {align: "center"});
    }
    for (let to = 0; to < side; to++) {
      const [messages, bytes] = cell(from, to), share = Math.sqrt(bytes / (most || 1));
      context.fillStyle = messages ? shade(share) : "#f3f5f8";
      context.fillRect(LEFT + to * wide, TOP + from * high, wide - gap, high - gap);
      if (messages && wide > 54 && high > 16) {
        const style = {color: share > 0.55 ? "#fff" : TEXT, align: "center"};
        write(context, size(bytes), LEFT + (to + 0.5) * wide - 1, TOP + (from + 0.5) * high, style);
      }
    }
  }
  addTooltip(canvas, (x, y) => {
    const from = Math.floor((y - TOP) / high), to = Math.floor((x - LEFT) / wide);
    if (Math.min(from, to) < 0 || Math.max(from, to) >= side) return null;
    const [messages, bytes] = cell(from, to);
    return [`${label(from)} → ${label(to)}`, `${size(bytes)} in ${plural(messages, "message")}`];
  });
}

showTraffic();
addEventListener("resize", showTraffic);
