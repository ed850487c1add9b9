// Buttons, keys, menus and the search box.
import { call } from "./api.js";
import { refresh } from "./live.js";

let toastTimer;

function toast(words) {
  const box = document.getElementById("toast");
  box.textContent = words;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.textContent = ""), 6000);
}

async function act(button) {
  const { call: request, confirm: question, done, then } = button.dataset;
  if (button.ariaBusy || (question && !confirm(question))) return;
  button.ariaBusy = "true";
  try {
    const { documents } = await call(...request.split(" "));
    if (then) return location.assign(then);
    const words = `${done} ${documents.toLocaleString("en")} document${documents === 1 ? "" : "s"}.`;
    toast(documents || done !== "Queued" ? words : "Nothing of these is stored. Submit them anew.");
    await refresh();
  } catch (error) {
    toast(error.message);
  } finally {
    button.ariaBusy = null;
  }
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (menu === except) continue;
    if (menu.contains(document.activeElement)) menu.firstElementChild.focus();
    menu.open = false;
  }
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest("summary")?.parentElement);
  const button = target.closest("[data-call]");
  if (button) act(button);
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  if (event.key === "Escape") return isTyping ? event.target.blur() : closeMenus();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const link = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!link) return;
  event.preventDefault();
  link.click();
});

document.getElementById("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.theme = dataset.theme = wanted === system ? "" : wanted;
});

const words = document.querySelector("#search input");
let typingTimer;

function search() {
  history.replaceState(null, "", `?${new URLSearchParams({ q: words.value })}`);
  refresh();
}

words?.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, 200);
});
if (words?.value !== words?.defaultValue) search(); // typed before this script had loaded
