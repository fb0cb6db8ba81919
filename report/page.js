// The address chooses the kernel, a list the pass, and a click the line of source to follow.
const kernels = [...document.querySelectorAll("article")];

function showKernel() {
  const shown = kernels.find(k => "#" + k.id == location.hash) ?? kernels[0];
  for (const k of kernels) k.hidden = k != shown;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash == "#" + shown.id ? "page" : null;
}

// follow marks what comes from a line, and returns it.
function follow(pane, at) {
  for (const line of pane.querySelectorAll(".chosen")) line.classList.remove("chosen");
  const lines = [...pane.querySelectorAll(`p[data-at="${at}"]`)];
  for (const line of lines) line.classList.add("chosen");
  return lines;
}

// reveal scrolls to the first of the lines, or to the next that is out of sight.
function reveal(pane, lines, next) {
  const line = next && lines.find(l => l.offsetTop > pane.scrollTop + pane.clientHeight) || lines[0];
  if (line) pane.scrollTop = line.offsetTop - pane.clientHeight / 4;
}

for (const kernel of kernels) {
  let at;
  kernel.onclick = ({target}) => {
    const line = target.closest("[data-at]");
    if (!line) return;
    const again = at == line.dataset.at;
    at = line.dataset.at;
    for (const pane of kernel.querySelectorAll(".pane")) {
      const lines = follow(pane, at);
      if (!pane.contains(line)) reveal(pane, lines, again);
    }
  };

  const list = kernel.querySelector("select");
  if (!list) continue;
  const pane = kernel.querySelector(".passes .pane"), passes = kernel.querySelectorAll("template");
  list.onchange = () => {
    pane.replaceChildren(passes[list.selectedIndex].content.cloneNode(true));
    reveal(pane, follow(pane, at));
  };
  for (const button of kernel.querySelectorAll("[data-step]")) {
    button.onclick = () => {
      list.selectedIndex = (list.selectedIndex + Number(button.dataset.step) + list.length) % list.length;
      list.onchange();
    };
  }
  list.selectedIndex = list.length - 1;
  list.onchange();
}

addEventListener("hashchange", showKernel);
showKernel();
