// The Sketch tab's controls, other than the gallery. Their values live in `sketch.controls`, and the inputs follow those.
const OPTION = "sketch-options input[name]";

function showOptions() {
  const job = sketch.controls?.job ?? "artist", sheets = JSON.parse($("[data-sheets]")?.dataset.sheets ?? "{}");
  const values = {page: sheets[job], ...sketch.controls};
  for (const input of $$(OPTION)) {
    const value = values[input.name];
    if (value === undefined) continue;  // It keeps its default.
    if (input.type === "radio") input.checked = input.value === value;
    else if (input.value !== value && (input.type !== "color" || value.startsWith("#"))) input.value = value;
  }
  for (const output of $$("sketch-options output")) output.value = $(`#${output.htmlFor}`).value;
  for (const part of $$("[data-jobs]")) part.hidden = !part.dataset.jobs.split(" ").includes(job);
  document.body.dataset.job = job;
}
customElements.define("sketch-options", class extends HTMLElement { connectedCallback() { showOptions(); } });

function setOptions(values) {
  sketch.note(Object.keys(values), Object.values(values));
  showOptions();
}

document.addEventListener("input", ({target}) => {
  if (!target.matches(OPTION)) return;
  // The other views show neither a brush's strokes nor a plot.
  const along = {job: {view: "portrait"}, view: ["brush", "plot"].includes(sketch.controls.job) && {job: "artist"}};
  setOptions({[target.name]: target.value, ...along[target.name]});
  if (target.name === "job") revealJobs("start");
});

function chooseArtist(name) {
  $(`#sketch .artists input[value="${CSS.escape(name)}"]`)?.click();
  setOptions({view: "portrait"});
}

Object.assign(commands, {
  again: () => setOptions({seed: String((Math.floor($("#option-seed").value) || 0) + 1)}),
  enlarge: ({value}) => chooseArtist(value),  // To enlarge a style is to choose it, so that Save gives it too.
  async drawWith({value}) {
    await openSketchTab();
    setOptions({job: "artist"});
    chooseArtist(value);
  },
});
