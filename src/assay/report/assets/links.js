// Opens what the address names, and keeps the address on what is being read.
function named() {
  return document.getElementById(decodeURIComponent(location.hash.slice(1)));
}

function reveal() {
  const target = named();
  if (!target) return;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  drawPair(target);
  target.querySelector(":scope > summary")?.focus({ preventScroll: true });
  target.scrollIntoView();
}

function name(target) {
  history.replaceState(null, "", target ? `#${target.id}` : location.pathname + location.search);
}

function isInView(target) {
  const { top, bottom } = target.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

function isAtTheTop(target) {
  const { top, bottom } = target.getBoundingClientRect();
  return top <= innerHeight / 4 && bottom > innerHeight / 4;
}

function followTheReader() {
  const current = named();
  const reading = [...document.querySelectorAll("article")].find(isAtTheTop);
  // What a link led to keeps the address while it is in view, as the page may end below it.
  const stays = current && isInView(current) && (!reading || reading.contains(current) || current.getBoundingClientRect().top >= -1);
  if (!stays && (reading ?? null) !== current) name(reading);
}

addEventListener("hashchange", reveal);
addEventListener("scroll", followTheReader, { passive: true });
document.addEventListener("click", ({ target }) => {
  const pair = target.closest("[data-pair] > summary")?.parentElement;
  if (pair) name(pair.open ? pair.closest("article") : pair);
  // A link to the address that is already there changes nothing by itself.
  if (target.closest("a")?.hash === location.hash) reveal();
});
reveal();
