// The form that takes files, text or addresses.
import { call } from "./api.js";

const PRIORITY = 100; // ahead of archives, since someone is waiting for it
const form = document.getElementById("submit");
const [chosen, refused] = ["chosen", "refused"].map((id) => document.getElementById(id));
const files = new Set();

function add(more) {
  for (const file of more) {
    const name = Object.assign(document.createElement("bdi"), { textContent: file.name });
    const remove = Object.assign(document.createElement("button"), { type: "button", textContent: "Remove" });
    const row = document.createElement("li");
    remove.addEventListener("click", () => {
      files.delete(file);
      row.remove();
      chosen.hidden = !files.size;
    });
    row.append(name, remove);
    chosen.append(row);
    files.add(file);
  }
  chosen.hidden = !files.size;
}

function send() {
  const { text, words, mode, focus, by_section } = Object.fromEntries(new FormData(form));
  const options = {
    mode,
    priority: PRIORITY,
    by_section: Boolean(by_section),
    ...(words && { words: Number(words) }),
    ...(focus.trim() && { focus }),
  };
  const lines = text.trim().split(/\s+/);
  const urls = lines.every((line) => /^https?:\/\//i.test(line)) ? lines : undefined;
  if (!files.size) {
    if (!text.trim()) throw new Error("Choose a file, or paste some text.");
    const body = JSON.stringify({ ...options, ...(urls ? { urls } : { text }) });
    return call("POST", "/api/runs", body, { "Content-Type": "application/json" });
  }
  if (urls) throw new Error("Send files and web addresses separately.");
  const body = new FormData();
  for (const [name, value] of Object.entries(options)) body.append(name, value);
  for (const file of files) body.append("files", file);
  if (text.trim()) body.append("files", new File([text], "Pasted text.txt"));
  return call("POST", "/api/uploads", body);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("[type=submit]");
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    const { run } = await send();
    const { queued, running, done, failed } = run.counts;
    location.assign(`/runs/${run.id}${queued + running + done + failed === 1 ? "/0" : ""}`);
  } catch (error) {
    refused.textContent = error.message;
    refused.hidden = false;
  } finally {
    button.ariaBusy = null;
  }
});

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});

const picker = form.querySelector("[type=file]");

function takePicked() {
  add(picker.files);
  picker.value = "";
}

picker.addEventListener("change", takePicked);
takePicked(); // any that were chosen before this script had loaded

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", kind === "dragover");
    if (kind !== "drop") return;
    const hasFolder = [...event.dataTransfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory);
    refused.textContent = "Drop the files in that folder, or a zip of it.";
    refused.hidden = !hasFolder;
    if (!hasFolder) add(event.dataTransfer.files);
  });
}
