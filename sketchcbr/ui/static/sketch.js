// The Sketch tab. Any file goes to the server, whose decoder alone decides what is a photo.
const PHOTO = "photo-problem", STAGE = "stage-problem", CASES = "cases-problem";
const limit = () => Number($("#photo input").dataset.limit);
const undoes = (pin, {do: what, artist, region}) => what === "pin" && artist === pin.artist && region === (pin.region ?? region);

const NEW_PHOTO = ["upload", "example"], NEW_SITTERS = [...NEW_PHOTO, "choose"];
const BESIDE = {cases: CASES, pin: CASES, save: "save-problem"};
const TYPING = 0.5;  // Seconds without a key after which a value counts as typed

class Sketch extends Channel {
  history = [];  // What led to the photo, people, cases and strokes on the page, in case the server has let go of them

  started() {
    showOptions();
    this.send({do: "redraw"});
  }

  changed() {
    const redraw = () => {
      this.forget(action => action.do === "redraw" && action.beside);
      this.send({do: "redraw", beside: STAGE});
    };
    clearTimeout(this.typing);
    if (document.activeElement.matches("input[type=text], input[type=number]")) this.typing = setTimeout(redraw, 1000 * TYPING);
    else redraw();
  }

  clicked(action) { this.send({...action, beside: BESIDE[action.do] ?? PHOTO}); }

  send(action) {
    clearTimeout(this.typing);  // Every action brings what has been typed.
    // These cannot fail, so nothing that led up to them matters any more. An upload may, and then changes nothing.
    if (["example", "remove"].includes(action.do)) this.forget(({do: what}) => what !== "save" && !this.saving, true);
    if (action.do === "choose") this.forget(({do: what}) => what === "choose" && !this.saving);
    if (action.do === "pin") this.forget(earlier => undoes(action, earlier) && !this.saving);
    return super.send(action);
  }

  get saving() { return this.queue.some(action => action.do === "save"); }

  upload(file, beside = PHOTO) { return this.send({do: "upload", file, beside}); }

  // The action goes in a header, since a proxy would log a caption in the address. What may be long is the body.
  async request(action, signal) {
    try {  // One byte past the limit is enough to be refused.
      if (action.file) action.bytes ??= new Blob([await action.file.slice(0, limit() + 1).arrayBuffer()]);
    } catch {
      return Response.json({error: "This cannot be read; choose one photo, and not a folder."}, {status: 400});
    }
    const {file, bytes, strokes, resolve, ...asked} = action;
    const headers = {"X-Sketchcbr-Action": encodeURIComponent(JSON.stringify(asked))};
    return post("sketch", {body: bytes ?? JSON.stringify(strokes), headers, signal});
  }

  answered(action, reply) {
    if (action.do === "remove") this.history = [];
    else if (reply.facts.empty && this.history.length) {
      const again = this.history.splice(0).map(earlier => ({...earlier, controls: action.controls, beside: PHOTO, again: true}));
      this.queue.unshift(...again, action);
      return "again";
    } else if (reply.facts.empty && $("#thumbnail img")) {
      reply.problem = "The server has deleted this photo, as it soon does; add it again.";
      action.beside = PHOTO;
    } else if (reply.facts.empty === false && NEW_PHOTO.includes(action.do)) this.history = [action];
    else if (reply.facts.brush) this.remember({do: "repaint", strokes: reply.facts.brush, resolve: action.resolve});
    else if (["choose", "pin"].includes(action.do) && !reply.problem) this.remember(action);
  }

  remember(action) {
    const stays = earlier => action.do === "pin" ? !undoes(action, earlier) : earlier.do !== action.do;
    if (this.history.length) this.history = [...this.history.filter(stays), action];
  }

  show(action, reply) {
    offer(null);
    const known = $$("#options .problem");
    super.show(action, reply);
    $$("#options .problem").find(problem => !known.includes(problem))?.scrollIntoView({block: "nearest"});
    showStrokes();
    if (NEW_SITTERS.includes(action.do) && !action.again && !reply.problem) revealJobs("nearest");
    if (this.queue.length) return;
    // An input that has been clicked no longer follows its attribute.
    for (const input of $$("#casebook input, #people input")) input.checked = input.defaultChecked;
    if (action.do === "pin") $("#step-again")?.click();
  }

  save(path) { savePortrait(path); }
}
const sketch = sketchcbr.sketch = new Sketch("sketch");
const snapshots = new Camera("#photo", SHARP, text => sketch.complain(PHOTO, text));
const NO_PICTURE = "The clipboard holds no picture; copy one first.";
const inView = () => $("#photo")?.offsetHeight > 0;

function take(file) {
  snapshots.stop();
  sketch.upload(file);
}

function choosePeople() {
  sketch.send({do: "choose", faces: $$("#people :checked").map(box => Number(box.value)), beside: "people-problem"});
}

// On a phone the jobs lie under the portrait. At the window's end they bring that into view, at its start their controls.
// With the phone on its side they lie beside it, and Save marks its end.
function revealJobs(block) {
  if (matchMedia("(max-width: 640px)").matches) $("#jobs").scrollIntoView({block, behavior: "smooth"});
  else if (block === "nearest" && $("#stage .paper")) $("#downloads").scrollIntoView({block, behavior: "smooth"});
}

async function openSketchTab() {
  $("#sketch-tab-button").click();
  while (!inView()) await pause(0.05);
  scrollTo(0, 0);
  if ($("#stage img")) revealJobs("nearest");
}
document.documentElement.classList.toggle("no-fullscreen", !document.fullscreenEnabled);

Object.assign(commands, {
  choose: () => $("#photo input").click(),
  camera: () => snapshots.start(),
  snap: () => snapshots.photo().then(photo => photo && take(photo)),
  async paste() {
    try {
      const [item] = await navigator.clipboard.read(), type = item?.types.find(type => type.startsWith("image/"));
      type ? take(await item.getType(type)) : sketch.complain(PHOTO, NO_PICTURE);
    } catch {
      sketch.complain(PHOTO, "The browser keeps its clipboard from this button; press Ctrl+V instead.");
    }
  },
  fullscreen: () => document.fullscreenElement ? document.exitFullscreen() : $("#stage").requestFullscreen(),
  everyone() {
    const boxes = $$("#people input"), all = boxes.every(box => box.checked);
    for (const box of boxes) box.checked = !all || box.value === "0";
    choosePeople();
  },
});

document.addEventListener("change", ({target}) => {
  if (target.matches("#people input")) choosePeople();
  if (!target.matches("#photo input") || !target.files.length) return;
  take(target.files[0]);
  target.value = "";  // Else choosing the same file again would do nothing.
});
document.addEventListener("input", ({target}) => {
  if (target.matches(".compared input")) target.parentNode.style.setProperty("--photo", `${target.value}%`);
});
document.addEventListener("paste", ({target, clipboardData: {files: [file]}}) => {
  if (!inView()) return;
  if (file) take(file);
  else if (!target.matches("input[type=text], input[type=number]")) sketch.complain(PHOTO, NO_PICTURE);
});
// A file that misses the box would otherwise take the page's place.
document.addEventListener("dragover", event => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", event => {
  const [file] = event.dataTransfer.files;
  if (file) event.preventDefault();
  if (file && inView()) take(file);
});
document.addEventListener("dragstart", event => event.target.matches?.("page-slot img") && event.preventDefault());
