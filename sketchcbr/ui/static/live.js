// The Live tab. A frame goes out only when the last one's portrait has come back, and only while the camera runs.
const LIVE = "live-problem", FRAME = {width: 640, height: 480};
const webcam = new Camera("#camera", FRAME, text => say(LIVE, text));

function showPreview(picture) {
  const image = $("#preview img");
  if (image.src) URL.revokeObjectURL(image.src);
  picture ? image.src = URL.createObjectURL(picture) : image.removeAttribute("src");
  image.hidden = !picture;
}

// The last portrait stays under the words, so that a frame without a face is no flash.
function sayOverPreview(text) { $("#preview p").textContent = text; }

async function nextPreview(run) {
  const body = await webcam.frame(FRAME.width, 0.85);
  if (webcam.run !== run || !body) return;
  const response = await post(`frame?${new URLSearchParams({artist: sketch.controls.artist})}`, {body});
  const picture = response.status === 200 ? await response.blob() : null;
  if (webcam.run !== run || response.status === 429) return;  // A busy server drops frames.
  if (picture) showPreview(picture);
  sayOverPreview(picture ? "" : response.ok ? "Looking for your face…" : await refusal(response));
}

Object.assign(commands, {
  async start() {
    if (!await webcam.start()) return;
    sayOverPreview("Looking for your face…");
    $("#preview").scrollIntoView({block: "nearest", behavior: "smooth"});
    for (const {run} = webcam; webcam.run === run;) {
      const next = nextPreview(run).catch(() => sayOverPreview("The connection to the server is lost…"));
      await Promise.all([next, pause($("#camera .box").dataset.every)]);
    }
    if (webcam.run) return;
    showPreview(null);
    sayOverPreview("The camera is off.");
  },
  async finish(button) {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = true;
    const photo = await webcam.photo(), reply = photo && await sketch.upload(photo, LIVE);
    button.ariaDisabled = false;
    if (!reply || reply.problem || !webcam.run) return;
    webcam.stop();
    openSketchTab();
  },
});
