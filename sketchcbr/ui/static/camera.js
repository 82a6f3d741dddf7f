// The webcam, in the <video> of a box. It is on only while that can be seen.
const SHARP = {width: 1920, height: 1440};  // The most that is asked for. A camera gives the nearest that it has.
const REFOCUS = 0.4, LONGEST_RESIZE = 3;  // Seconds

class Camera {
  static all = [];
  static which = {facingMode: "user"};  // For every box

  static of(element) { return Camera.all.find(camera => element.closest(camera.box)); }

  // It runs at `size`, and tells `complain` why it cannot.
  constructor(box, size, complain) {
    Object.assign(this, {box, size, complain, watcher: new ResizeObserver(() => this.seen || this.stop())});
    document.addEventListener("visibilitychange", () => document.hidden && this.stop());
    Camera.all.push(this);
  }

  get video() { return $(`${this.box} video`); }

  get seen() { return !document.hidden && $(this.box).offsetHeight > 0; }

  // Resolves to whether it has started. `run` then stands for this stretch, until it is stopped.
  async start() {
    if (this.run) return false;
    const run = this.run = {};
    await this.open();
    return this.run === run;
  }

  async open() {
    const {run} = this;
    this.release();  // A phone runs one camera at a time.
    this.complain("");
    try {
      const stream = await navigator.mediaDevices.getUserMedia({video: {...this.size, ...Camera.which}});
      const [track] = stream.getTracks();
      if (this.run !== run) return track.stop();
      this.track = Object.assign(track, {onended: () => this.stop()});  // It was unplugged.
      Object.assign(this.video, {srcObject: stream, hidden: false});
      this.watcher.observe($(this.box));
      if (!this.seen) return this.stop();
      this.showMirror();
      await this.video.play();
      $(`${this.box} [data-do=turn]`).hidden = (await cameras()).length < 2;
    } catch (error) {
      if (this.run !== run) return;
      Camera.which = {facingMode: "user"};
      this.stop();
      this.complain(cameraProblem(error));
    }
  }

  release() {
    this.track?.stop();
    this.track = null;
  }

  stop() {
    if (!this.run) return;
    this.release();
    this.run = null;
    this.watcher.disconnect();
    Object.assign(this.video, {srcObject: null, hidden: true});
  }

  // Go from a phone's front camera to its rear one and back. Webcams face no way, so they take turns.
  async turn() {
    const all = await cameras();
    if (!this.track) return;
    const {facingMode, deviceId} = this.track.getSettings(), next = all[(all.indexOf(deviceId) + 1) % all.length];
    const other = facingMode === "environment" ? "user" : "environment";
    Camera.which = facingMode && matchMedia("(pointer: coarse)").matches ? {facingMode: other} : {deviceId: {exact: next}};
    await this.open();
  }

  // Only the screen is mirrored, and by default not for a rear camera. The choice is kept for each of the two.
  showMirror(flip = false) {
    if (!this.track) return;
    const rear = this.track.getSettings().facingMode === "environment", key = rear ? "rear-mirror" : "mirror";
    const mirrored = (kept.get(key) ?? !rear) !== flip;
    kept.set(key, mirrored);
    document.body.toggleAttribute("data-mirrored", mirrored);
    $(`${this.box} [data-do=mirror]`).ariaPressed = mirrored;
  }

  // Resolves to the present frame as a JPEG of at most `side` pixels, or to null if there is none.
  frame(side, quality) {
    const {videoWidth: width, videoHeight: height} = this.video, scale = Math.min(1, side / Math.max(width, height));
    if (!this.track || !width) return null;
    const canvas = Object.assign(document.createElement("canvas"), {width: width * scale, height: height * scale});
    canvas.getContext("2d").drawImage(this.video, 0, 0, canvas.width, canvas.height);
    return new Promise(done => canvas.toBlob(done, "image/jpeg", quality));
  }

  // Likewise, with all the pixels that the camera has.
  async photo() {
    await this.resize(SHARP);
    const photo = await this.frame(Infinity, 0.95);
    this.resize(this.size);
    return photo;
  }

  async resize(size) {
    const {track, video} = this, before = track?.getSettings().width;
    const resized = new Promise(done => video.onresize = done);
    await track?.applyConstraints(size).catch(() => {});  // Then its present size has to do.
    if (track?.getSettings().width === before) return;
    await Promise.race([resized, pause(LONGEST_RESIZE)]);
    await pause(REFOCUS);
  }
}

async function cameras() {
  const devices = await navigator.mediaDevices.enumerateDevices();
  return devices.filter(({kind}) => kind === "videoinput").map(({deviceId}) => deviceId);
}

function cameraProblem({name}) {
  if (!navigator.mediaDevices) return "A camera works only over HTTPS or on localhost.";
  if (name === "NotAllowedError") return "The camera is blocked; allow it in the address bar.";
  return "No camera could be started; check that one is free.";
}

Object.assign(commands, {
  stop: button => Camera.of(button).stop(),
  turn: button => Camera.of(button).turn(),
  mirror: button => Camera.of(button).showMirror(true),
});
