// The Sketch tab. Any file goes to the server, whose decoder alone decides what is a photo.
const PHOTO = "photo-problem", STAGE = "stage-problem", CASES = "cases-problem";
const limit = () => Number($("#photo input").dataset.limit);
const undoes = (pin, {do: what, artist, region}) => what === "pin" && artist === pin.artist && region === (pin.region ?? region);

class Sketch extends Channel {
  history = [];  // What led to the photo, face and cases on the page, in case the server has let go of them

  started() { this.send({do: "redraw"}); }

  changed() {
    this.forget(action => action.do === "redraw" && action.beside);
    this.send({do: "redraw", beside: STAGE});
  }

  clicked(action) { this.send({...action, beside: ["cases", "pin"].includes(action.do) ? CASES : PHOTO}); }

  send(action) {
    // These cannot fail, so nothing that led up to them matters any more. An upload may, and then changes nothing.
    if (["example", "remove"].includes(action.do)) this.forget(({do: what}) => what !== "save" && !this.saving, true);
    if (action.do === "choose") this.forget(({do: what}) => what === "choose" && !this.saving);
    if (action.do === "pin") this.forget(earlier => undoes(action, earlier) && !this.saving);
    return super.send(action);
  }

  get saving() { return this.queue.some(action => action.do === "save"); }

  upload(file, beside = PHOTO) { return this.send({do: "upload", file, beside}); }

  async request(action, signal) {
    try {  // One byte past the limit is enough to be refused.
      if (action.file) action.bytes ??= new Blob([await action.file.slice(0, limit() + 1).arrayBuffer()]);
    } catch {
      return Response.json({error: "This cannot be read; choose one photo, and not a folder."}, {status: 400});
    }
    const {file, bytes, resolve, ...asked} = action;
    return post(`sketch?${new URLSearchParams({action: JSON.stringify(asked)})}`, {body: bytes, signal});
  }

  answered(action, reply) {
    if (action.do === "remove") this.history = [];
    else if (reply.facts.empty && this.history.length) {
      const again = this.history.splice(0).map(earlier => ({...earlier, controls: action.controls, beside: PHOTO}));
      this.queue.unshift(...again, action);
      return "again";
    } else if (reply.facts.empty && $("#thumbnail img")) {
      reply.problem = "The server has deleted this photo, as it soon does; add it again.";
      action.beside = PHOTO;
    } else if (reply.facts.empty === false && ["upload", "example"].includes(action.do)) this.history = [action];
    else if (["choose", "pin"].includes(action.do) && this.history.length && !(action.do === "pin" && reply.problem)) {
      const stays = earlier => action.do === "pin" ? !undoes(action, earlier) : earlier.do !== "choose";
      this.history = [...this.history.filter(stays), action];
    }
  }

  show(action, reply) {
    super.show(action, reply);
    if (this.queue.length) return;
    // A radio button that has been clicked no longer follows its attribute.
    for (const input of document.querySelectorAll("#casebook input")) input.checked = input.defaultChecked;
    if (action.do === "pin") $("#step-again")?.click();
  }
}
const sketch = sketchcbr.sketch = new Sketch("sketch"), snapshots = new Camera("#photo");
const NO_PICTURE = "The clipboard holds no picture; copy one first.";
const inView = () => $("#photo")?.offsetHeight > 0;

function take(file) {
  snapshots.stop();
  sketch.upload(file);
}

Object.assign(commands, {
  choose: () => $("#photo input").click(),
  camera: () => snapshots.start().then(() => sketch.complain(PHOTO, ""), error => sketch.complain(PHOTO, error.message)),
  unfilm: () => snapshots.stop(),
  snap: async () => take(await snapshots.photo()),
  async paste() {
    try {
      const [item] = await navigator.clipboard.read(), type = item?.types.find(type => type.startsWith("image/"));
      type ? take(await item.getType(type)) : sketch.complain(PHOTO, NO_PICTURE);
    } catch {
      sketch.complain(PHOTO, "The browser keeps its clipboard from this button; press Ctrl+V instead.");
    }
  },
  fullscreen: () => document.fullscreenElement ? document.exitFullscreen() : $("#stage").requestFullscreen?.(),
  enlarge({value}) {  // To enlarge a style is to choose it, so that Save gives it too.
    $(`#studio .artists input[value="${CSS.escape(value)}"]`)?.click();
    $("#views input[value=portrait]").click();
  },
});

document.addEventListener("change", ({target}) => {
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
  else if (!target.matches("input[type=number]")) sketch.complain(PHOTO, NO_PICTURE);
});
// A file that misses the box would otherwise take the page's place.
document.addEventListener("dragover", event => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", event => {
  const [file] = event.dataTransfer.files;
  if (file) event.preventDefault();
  if (file && inView()) take(file);
});
document.addEventListener("dragstart", event => event.target.matches?.("page-slot img") && event.preventDefault());
