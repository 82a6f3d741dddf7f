// Ctrl+V hands a copied picture to the Sketch tab. Gradio itself pastes only from its button.
document.addEventListener("paste", ({clipboardData: {files: [file]}}) => {
  const photo = document.querySelector("#photo"), files = new DataTransfer();
  if (!file || !photo?.checkVisibility()) return;
  files.items.add(file);
  photo.querySelector(".source-selection button").click();  // The first source, Upload, empties the box.
  setTimeout(() => {
    const input = photo.querySelector("input[type=file]");
    input.files = files.files;
    input.dispatchEvent(new Event("change", {bubbles: true}));
  });
});
