// The form for teaching an artist. While a run goes on, the page asks after it; only so can it take effect.
const BOXES = ["photos", "sketches", "archive"];
const FORGOTTEN = "The server no longer has these drawings, so the run has ended; add them again.";
const BROKE_OFF = "The upload broke off; add those files again.";

class Teach extends Channel {
  started() { this.send({do: "look"}); }

  changed(names) { if (names.some(name => BOXES.includes(name))) this.send({do: "hold", beside: "check-problem"}); }

  clicked(action, {clientX, clientY, target, detail}) {
    if (detail > 1) return;  // A double click would pick a point and also place it.
    const {left, top, width, height} = target.getBoundingClientRect();
    const at = [(clientX - left) / width, (clientY - top) / height].map(share => Math.min(1, Math.max(0, share)));
    this.send({...action, at, beside: "pair-problem"});
  }

  request({resolve, ...action}, signal) {
    return post("teach", {body: JSON.stringify(action), headers: {"Content-Type": "application/json"}, signal});
  }

  answered(action, {facts}) {
    if (!("running" in facts)) return;  // It was refused at the door.
    if (facts.learned) document.dispatchEvent(new CustomEvent("learned", {detail: facts.learned}));
    if (this.timer && !facts.running) this.complain("check-problem", facts.forgotten ? FORGOTTEN : "");
    clearTimeout(this.timer);
    this.timer = facts.running && setTimeout(() => this.send({do: "look"}), 700);
  }
}
const teach = sketchcbr.teach = new Teach("teach");

// Gradio would show a proxy's whole error page in a toast. It is told of no files instead, and the box stays as it was.
const gradioFetch = window.fetch;
window.fetch = async (address, options) => {
  if (!/\/gradio_api\/upload(\?|$)/.test(address) || !$("#zip")?.offsetHeight) return gradioFetch(address, options);
  const response = await gradioFetch(address, options).catch(() => null);
  if (response?.ok) return response;
  const why = response?.status === 507 ? await response.text() : response?.status === 413 ? TOO_LARGE : BROKE_OFF;
  teach.complain("check-problem", why);
  return Response.json([]);
};
