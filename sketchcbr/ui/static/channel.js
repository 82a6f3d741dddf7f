// Actions go to the server one at a time, in the order in which they were made, and each reply fills parts of the page.

// A part of the page. Gradio builds a tab when it is first opened, which may be after the reply.
const filled = {};
customElements.define("page-slot", class extends HTMLElement {
  connectedCallback() { if (this.id in filled) this.innerHTML = filled[this.id]; }
});

function fill(name, html) {
  if (filled[name] === html) return;
  const slot = document.getElementById(name), wanted = document.createElement("template");
  wanted.innerHTML = filled[name] = html;
  if (slot) reshape(slot, wanted.content);
}

// Change only what differs. A button that was replaced would lose the focus, and a click that had begun on it.
function reshape(parent, wanted) {
  const nodes = [...wanted.childNodes];
  while (parent.childNodes.length > nodes.length) parent.lastChild.remove();
  nodes.forEach((node, n) => {
    const old = parent.childNodes[n];
    if (!old) return parent.append(node);
    if (old.isEqualNode(node)) return;
    if (!node.tagName || old.tagName !== node.tagName || old.className !== node.className) return old.replaceWith(node);
    for (const name of old.getAttributeNames()) if (name !== "style" && !node.hasAttribute(name)) old.removeAttribute(name);
    for (const {name, value} of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    reshape(old, node);
  });
}

function say(name, text) {
  const notice = Object.assign(document.createElement("p"), {className: "notice problem", role: "alert", textContent: text});
  fill(name, text ? notice.outerHTML : "");
}

// Load a reply's pictures first, so that its parts change together and without a flash.
function loaded(htmls) {
  const images = new DOMParser().parseFromString(htmls.join(""), "text/html").images;
  const loading = [...images].map(image => new Promise((onload, onerror) => {
    Object.assign(new Image(), {onload, onerror, src: image.getAttribute("src")});
  }));
  return Promise.allSettled(loading).then(results => results.every(({status}) => status === "fulfilled"));
}

const LOST = "The connection to the server is lost. Nothing is gone: the page goes on as soon as it is back.";
const TOO_LARGE = "This host takes no file so large; choose a smaller one.";
const PROXY_ERRORS = [502, 503, 504];

async function refusal(response) {
  const {error} = await response.json().catch(() => ({}));
  if (error) return error;
  if (response.status === 413) return TOO_LARGE;
  return "The server did not understand; reload the page.";
}

const zipped = (names, values) => Object.fromEntries(names.map((name, n) => [name, values[n]]));

// A subclass gives `request(action, signal)`, and may give `started`, `changed(name)` and `answered(action, reply)`.
// An action holds `do`, and `beside` for the slot of its refusal. Without that it is the page's own, and says nothing.
class Channel {
  queue = [];

  constructor(name) { this.name = name; }

  // The actions that have yet to be answered, the oldest first
  get pending() { return this.current ? [this.current, ...this.queue] : this.queue; }

  restore(names, defaults) {
    this.controls = {...zipped(names, defaults), ...kept.get(this.name)};
    this.started();
    return names.map(name => this.controls[name]);
  }

  note(names, values) {
    if (!this.controls) return;
    const changed = names.filter((name, n) => JSON.stringify(values[n]) !== JSON.stringify(this.controls[name]));
    kept.set(this.name, this.controls = {...this.controls, ...zipped(names, values)});
    if (changed.length) this.changed(changed);
  }

  // Resolves to the reply, or to nothing if a later action has taken this one's place.
  send(action) {
    return new Promise(resolve => {
      this.queue.push({...action, controls: this.controls, resolve});
      this.work();
    });
  }

  // Give up the waiting actions that `needless` picks, and with `abort` the one under way as well.
  forget(needless, abort = false) {
    for (const action of this.queue.filter(needless)) action.resolve();
    this.queue = this.queue.filter(action => !needless(action));
    if (abort && this.current && needless(this.current)) this.abort.abort();
  }

  async work() {
    if (this.working || !this.controls) return;
    this.working = true;
    while (this.current = this.queue.shift()) {
      const action = this.current;
      action.controls ??= this.controls;
      document.body.classList.add(`${this.name}-busy`);
      this.abort = new AbortController();
      const reply = await this.deliver(action, this.abort.signal);
      this.current = null;
      if (reply && this.answered(action, reply) !== "again") this.show(action, reply);
      if (!this.queue.includes(action)) action.resolve(reply);
      document.body.classList.remove(`${this.name}-busy`);
      document.body.offsetWidth;  // The signs of waiting start anew, or a slider that is being dragged would bring them on.
    }
    this.working = false;
  }

  // Send until it arrives. The server knows a repeat by its turn, and answers without acting twice.
  async deliver(action, signal) {
    kept.set("turn", action.turn = (kept.get("turn") ?? 0) + 1);
    for (let pictureTries = 2; !signal.aborted; await pause(1)) {
      try {
        const response = await this.request(action, signal);
        if (PROXY_ERRORS.includes(response.status)) throw new TypeError("The proxy cannot reach the server.");
        const reply = response.ok ? await response.json() : {slots: {}, facts: {}, problem: await refusal(response)};
        say("connection", "");
        if (!await loaded(Object.values(reply.slots)) && pictureTries-- > 0) continue;
        return signal.aborted ? undefined : reply;
      } catch {
        if (signal.aborted) return;
        say("connection", LOST);
      }
    }
  }

  show(action, reply) {
    for (const [name, html] of Object.entries(reply.slots)) fill(name, html);
    if (action.beside) this.complain(action.beside, reply.problem);
    if (reply.download) this.save(reply.download);
  }

  save(path) { sketchcbr.download(path); }

  // Only the latest action's refusal is shown.
  complain(beside, text) {
    if (this.beside) say(this.beside, "");
    say(this.beside = beside, text);
    if (text) document.getElementById(beside)?.scrollIntoView({block: "nearest"});
  }
}

const commands = {};  // By `data-do`; each is given its element.
document.addEventListener("click", event => {
  if (event.detail > 1 && event.target.closest("button:is(.sm, .lg), .html-container button:not([data-repeats])")) {
    return event.stopPropagation();  // The second click of a double click would undo or repeat the first.
  }
  const element = event.target.closest("[data-do]");
  if (element) commands[element.dataset.do](element);
  for (const name of ["sketch", "teach"]) {
    const sender = event.target.closest(`[data-${name}]`);
    if (sender) sketchcbr[name].clicked(JSON.parse(sender.dataset[name]), event);
  }
}, true);
