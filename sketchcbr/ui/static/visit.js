// Who this page is to the server: the id of its visit, which outlasts a reload, and the host's secret if it has one.
const sketchcbr = window.sketchcbr = {};
const $ = selector => document.querySelector(selector), $$ = selector => [...document.querySelectorAll(selector)];
const pause = seconds => new Promise(done => setTimeout(done, 1000 * seconds));

// JSON in the browser's storage, or in memory alone where that is blocked.
function store(storage) {
  const values = {};
  return {
    get(key) {
      try { return JSON.parse(window[storage][`sketchcbr/${key}`]); } catch { return values[key]; }
    },
    set(key, value) {
      values[key] = value;
      try { window[storage][`sketchcbr/${key}`] = JSON.stringify(value); } catch { /* It lasts until a reload. */ }
    },
  };
}
const kept = sketchcbr.kept = store("sessionStorage"), lasting = store("localStorage");

// A duplicated tab inherits the storage of a page that is still open, and must not share its visit.
const reloaded = document.wasDiscarded || performance.getEntriesByType("navigation")[0]?.type === "reload";
if (!kept.get("visit") || (kept.get("open") && !reloaded)) {
  const bytes = [...crypto.getRandomValues(new Uint8Array(16))];
  kept.set("visit", bytes.map(byte => byte.toString(16).padStart(2, "0")).join(""));
}
kept.set("open", true);
sketchcbr.firstTab = kept.get("tab") ?? "sketch";

// The link's secret serves this browser until the app stops. A typed one may be for good, so it goes with the tab.
const secretIn = text => text.match(/#secret=(\w+)/)?.[1];
function takeSecretFromLink() {
  const secret = secretIn(location.hash);
  if (!secret) return false;
  lasting.set("secret", secret);
  kept.set("secret", "");
  history.replaceState(null, "", location.pathname + location.search);  // So that nobody passes it on with the address
  return true;
}
takeSecretFromLink();
addEventListener("hashchange", () => takeSecretFromLink() && location.reload());
sketchcbr.unlock = text => { kept.set("secret", secretIn(text ?? "") ?? text); };

function identity() {
  const secret = kept.get("secret") || lasting.get("secret") || "";
  return {"X-Sketchcbr-Visit": kept.get("visit"), "X-Sketchcbr-Secret": encodeURIComponent(secret)};
}

function post(route, options = {}) {
  return fetch(`page/${route}`, {...options, method: "POST", headers: {...identity(), ...options.headers}});
}

// Gradio's events say who is asking too. Cookies would reach every other port of the machine, and no Space's frame.
const plainFetch = window.fetch;
window.fetch = (address, options) => {
  if (!String(address).includes("/gradio_api/queue/join")) return plainFetch(address, options);
  const headers = {...Object.fromEntries(new Headers(options.headers)), ...identity()};
  return plainFetch(address, {...options, headers});
};

// The server keeps a visit while its page is open. A broken connection is no goodbye.
const tell = route => post(route, {keepalive: true}).catch(() => {});
setInterval(() => tell("stay"), 30_000);
addEventListener("pagehide", () => { kept.set("open", false); tell("leave"); });
addEventListener("pageshow", () => { kept.set("open", true); tell("stay"); });
