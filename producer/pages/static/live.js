// Keeps the page up to date by fetching it again, and changing only what differs.

const PAUSE_MS = 2000;
let latest = 0;

/** Elements that stay are not replaced, so focus, selection and open menus survive. */
function morph(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !["open", "aria-busy"].includes(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  let next = shown.firstChild;
  for (const node of [...fresh.childNodes]) {
    const candidates = node.id ? [...shown.children] : [next];
    const twin = candidates.find((old) => old?.nodeName === node.nodeName && old.id === node.id);
    if (twin) {
      while (next !== twin) next = dropped(next);
      morph(twin, node);
      next = twin.nextSibling;
    } else {
      shown.insertBefore(node, next);
    }
  }
  while (next) next = dropped(next);
}

function dropped(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

export async function refresh() {
  const turn = ++latest;
  const offline = document.getElementById("offline");
  try {
    const signal = AbortSignal.timeout(10_000);
    const response = await fetch(location.origin + location.pathname + location.search, { signal });
    if (!response.ok) throw new Error((await response.json()).error.message, { cause: "refused" });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (turn !== latest) return;
    for (const part of document.querySelectorAll("[data-live]")) morph(part, page.getElementById(part.id));
    document.title = page.title;
    offline.hidden = true;
  } catch (error) {
    const cause = error.cause === "refused" ? error.message : "the server does not answer";
    offline.textContent = `This page is out of date: ${cause}. Trying again…`;
    offline.hidden = false;
  }
}

async function keepUp() {
  if (!document.hidden && document.querySelector("main [data-live]")) await refresh();
  setTimeout(keepUp, document.getElementById("waiting") ? PAUSE_MS / 4 : PAUSE_MS);
}

setTimeout(keepUp, PAUSE_MS / 4);
