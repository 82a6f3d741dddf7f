// The brush. A stroke shows on a canvas over the portrait until the server has sent the portrait that holds it.
const BRUSH = "strokes-problem", ERASER = "#ffffffd9", PAINT = "#ea580c80";
let stroke, pointer;  // The stroke under way, and where the pointer is. Places are shares of the picture's sides.

const brushRadius = () => $("#option-width").value / 200;  // As a share of the picture's long side
const unanswered = () => sketch.pending.flatMap(action => action.do === "paint" ? action.strokes : []);

function showStrokes() {
  const canvas = $("#stage canvas"), context = canvas?.getContext("2d");
  if (!canvas) return;
  const {width, height} = canvas, side = Math.max(width, height);
  context.clearRect(0, 0, width, height);
  context.lineCap = context.lineJoin = "round";
  for (const {paint, radius, points} of [...unanswered(), ...stroke ? [stroke] : []]) {
    Object.assign(context, {strokeStyle: paint === "erase" ? ERASER : PAINT, lineWidth: 2 * radius * side});
    context.beginPath();
    context.moveTo(points[0][0] * width + 0.01, points[0][1] * height);  // A line of no length would leave no dot.
    for (const [x, y] of points) context.lineTo(x * width, y * height);
    context.stroke();
  }
  if (!pointer) return;
  Object.assign(context, {strokeStyle: "#ea580c", lineWidth: 1.5 * width / canvas.clientWidth});
  context.beginPath();
  context.arc(pointer[0] * width, pointer[1] * height, brushRadius() * side, 0, 2 * Math.PI);
  context.stroke();
}

function placeOf({clientX, clientY, target}) {
  const {left, top, width, height} = target.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map(share => Number(Math.min(1.1, Math.max(-0.1, share)).toFixed(4)));
}

function beginStroke() {
  stroke = {paint: $("[name=paint]:checked").value, radius: brushRadius(), points: [pointer]};
}

function endStroke() {
  if (stroke) sketch.send({do: "paint", strokes: [stroke], beside: BRUSH});
  stroke = null;
}

const BRUSH_EVENTS = {
  pointerdown(event) {
    if (event.button || sketch.pending.some(action => NEW_SITTERS.includes(action.do))) return;
    event.target.setPointerCapture(event.pointerId);
    pointer = placeOf(event);
    beginStroke();
  },
  pointermove(event) {
    pointer = placeOf(event);
    const last = stroke?.points.at(-1);
    if (!last || Math.hypot(pointer[0] - last[0], pointer[1] - last[1]) < stroke.radius / 4) return;
    if (stroke.points.push(pointer) < event.target.dataset.mostPoints) return;
    endStroke();
    beginStroke();
  },
  pointerup: endStroke,
  pointercancel() { stroke = null; },  // A second finger has come, to zoom.
  pointerout() { pointer = null; },
};
for (const [type, handle] of Object.entries(BRUSH_EVENTS)) {
  document.addEventListener(type, event => {
    if (!event.isPrimary || !event.target.matches?.("#stage canvas")) return;
    handle(event);
    showStrokes();
  });
}

// The ring shows the brush's size while that is being set.
for (const type of ["input", "focusout"]) {
  document.addEventListener(type, ({target}) => {
    if (target.id !== "option-width") return;
    pointer = type === "input" && [0.5, 0.5];
    showStrokes();
  });
}

Object.assign(commands, {
  undo: () => sketch.send({do: "undo", beside: BRUSH}),
  clear: () => sketch.send({do: "repaint", strokes: [], beside: BRUSH}),
});
document.addEventListener("keydown", ({key, ctrlKey, metaKey, shiftKey}) => {
  if (key === "z" && (ctrlKey || metaKey) && !shiftKey && $("#stage canvas")?.offsetHeight) commands.undo();
});
