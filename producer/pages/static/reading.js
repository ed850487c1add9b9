// A sentence lights up the passages that it cites, and a passage its sentence.

/** Scrolls the pane that holds the element, and leaves the page where it is. */
function reveal(element, share) {
  const pane = element.closest(".panes > *");
  const offset = element.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  const isCalm = matchMedia("(prefers-reduced-motion)").matches;
  pane.scrollBy({ top: offset - share * pane.clientHeight - 12, behavior: isCalm ? "auto" : "smooth" });
}

function light(sentence) {
  const reading = sentence.closest(".reading");
  reading.querySelector(".sentence[aria-current]")?.removeAttribute("aria-current");
  for (const mark of reading.querySelectorAll(".lit")) mark.classList.remove("lit");
  sentence.setAttribute("aria-current", "true");
  const marks = reading.querySelectorAll(`mark[data-cited-by~="${sentence.dataset.sentence}"]`);
  for (const mark of marks) mark.classList.add("lit");
  return marks;
}

let turn = 0; // selecting a sentence again goes on to its next passage

function follow(sentence) {
  turn = sentence.hasAttribute("aria-current") ? turn + 1 : 0;
  const marks = light(sentence);
  if (!marks.length) return;
  const mark = marks[turn % marks.length];
  const pane = mark.closest(".document");
  if (pane.getBoundingClientRect().top > innerHeight / 2) pane.scrollIntoView({ block: "nearest" });
  reveal(mark, 0.25);
}

document.addEventListener("click", (event) => {
  const target = event.target.closest(".sentence, .document mark, .outline a");
  if (!target) return;
  event.preventDefault();
  if (target.matches(".sentence")) {
    follow(target);
  } else if (target.matches("mark")) {
    const [number] = target.dataset.citedBy.split(" ");
    const sentence = target.closest(".reading").querySelector(`[data-sentence="${number}"]`);
    light(sentence);
    reveal(sentence, 0.25);
  } else {
    reveal(document.getElementById(target.hash.slice(1)), 0);
  }
});

document.addEventListener("keydown", (event) => {
  const side = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" }[event.key];
  const next = event.target.closest(".summary ol > li")?.[side]?.querySelector(".sentence");
  if (!next) return;
  event.preventDefault();
  next.focus();
  follow(next);
});

const jump = document.getElementById("jump");
const titles = document.querySelectorAll(".reading .title");
if (jump && titles.length > 1) {
  jump.add(new Option(`Go to one of ${titles.length.toLocaleString("en")} documents`, ""));
  for (const title of titles) jump.add(new Option(title.textContent, title.closest(".reading").id));
  jump.addEventListener("change", () => (location.hash = jump.value));
  jump.hidden = false;
}
