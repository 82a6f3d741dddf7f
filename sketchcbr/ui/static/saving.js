// Hand over a file that the server has made: to the system's share sheet on a phone or tablet, else as a download.
const fileAddress = path => `gradio_api/file=${encodeURI(path)}`, fileName = path => path.split(/[\\/]/).pop();
const download = (href, name) => Object.assign(document.createElement("a"), {href, download: name}).click();
const MIME_TYPES = {png: "image/png", gif: "image/gif", svg: "image/svg+xml", pdf: "application/pdf"};
sketchcbr.download = path => download(fileAddress(path), fileName(path));

let offered;  // The last portrait that was saved, as a File, until it is shared or the page shows another

function offer(file) {
  offered = file;
  $("#offer").hidden = !file;
  $("#offer b").textContent = file?.name;
}

async function savePortrait(path) {
  // Desktop browsers have a share sheet too, but there Save means a download.
  if (!navigator.canShare || !matchMedia("(pointer: coarse)").matches) return sketchcbr.download(path);
  const response = await fetch(fileAddress(path)).catch(() => null), blob = await response?.blob().catch(() => null);
  const file = response?.ok && blob && new File([blob], fileName(path), {type: MIME_TYPES[path.split(".").pop()]});
  if (!file || !navigator.canShare({files: [file]})) return sketchcbr.download(path);
  await share(file);
}

// The sheet opens only within seconds of a tap, and a large file takes longer than that. It is then offered for a
// second tap, as it is when the visitor closes the sheet, which on Android has no way to keep a file.
async function share(file) {
  offer(null);
  await navigator.share({files: [file]}).catch(() => {
    offer(file);
    $("#offer").scrollIntoView({block: "nearest"});
  });
}

Object.assign(commands, {
  share: () => share(offered),
  download() {
    const address = URL.createObjectURL(offered);
    download(address, offered.name);
    setTimeout(() => URL.revokeObjectURL(address), 60_000);
    offer(null);
  },
});
