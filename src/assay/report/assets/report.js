// Draws a pair when it is first opened. Recorded text only ever becomes text nodes.
"use strict";
const { cohorts, shared } = JSON.parse(document.getElementById("data").textContent);
const MARKED = 24; // characters, from where two replies part

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function quiet(text) {
  return element("p", "quiet", text);
}

function drawReply({ text, differs_at: differsAt, skipped, more, equal, structured }) {
  const characters = (count) => `${count.toLocaleString("en")} characters`;
  const reply = element("pre", "reply", text);
  if (differsAt !== null) {
    const letters = [...text];
    const part = (start, end) => letters.slice(start, end).join("");
    const end = differsAt + MARKED;
    reply.replaceChildren(part(0, differsAt), element("mark", "", part(differsAt, end) || " "), part(end));
  }
  return [
    equal && quiet("The other trial got the same reply."),
    structured && quiet("The texts are equal, so this is the structured copy."),
    differsAt !== null && quiet(`The two replies first differ at the mark, after ${characters(skipped + differsAt)}.`),
    reply,
    more !== 0 && quiet(`It goes on${more ? ` for ${characters(more)}` : ""}.`),
  ].filter(Boolean);
}

function drawCall([index, at, seconds], end) {
  const call = shared[index];
  const bar = element("i", "");
  bar.style.marginLeft = `${(99 * at) / end}%`;
  bar.style.width = `${(99 * (seconds ?? 0)) / end}%`;
  const count = (value, unit) => (value === null ? [] : [`${value.toLocaleString("en")} ${unit}`]);
  const sizes = [...count(call.bytes, "bytes"), ...count(call.tokens, "tokens"), ...count(seconds, "s")];
  return element("div", "call",
    element("p", call.error ? "failed" : "", element("b", "", call.tool), call.error ? " (error) " : " ",
      element("span", "quiet", sizes.join(", "))),
    element("div", "when", bar),
    element("pre", "", call.args),
    ...drawReply(call),
    call.submitted ? element("p", "", `The model got ${call.submitted}.`) : "");
}

function drawGrades(grades) {
  const passed = grades.filter(([, result]) => result === "passed").map(([name]) => name);
  const others = grades.filter(([, result]) => result !== "passed");
  return element("ul", "",
    ...others.map(([name, result, reason]) =>
      element("li", "", `${name} `, element("span", result, result), reason && `: ${reason}`)),
    passed.length ? element("li", "", element("span", "passed", "passed"), `: ${passed.join(", ")}`) : "");
}

function drawTrial(arm, detail, end, folder) {
  const column = element("div", "", element("h4", "", arm));
  if (detail === undefined) {
    column.append("This trial has no sound receipt.");
    return column;
  }
  if (detail === null) {
    column.append("There is no room for it here.");
  } else {
    const [status, cause, stderr, position, grades, more] = shared[detail.outcome];
    column.append(
      element("p", "", `Ran ${position === 1 ? "first" : "second"}: ${status}. ${cause}`),
      ...(stderr.trim() ? [quiet("The end of the server's stderr"), element("pre", "", stderr.trim())] : []),
      drawGrades(grades),
      ...detail.calls.map((call) => drawCall(call, end)),
      more ? element("p", "", `${more} more calls are not shown.`) : "");
  }
  column.append(quiet(`Where the run was made, this prints it all: assay show --whole ${folder}`));
  return column;
}

function drawPair(fold) {
  const number = fold.dataset.pair;
  if (!number || fold.children.length > 1) return;
  const { folder, arms, pairs } = cohorts[fold.parentElement.dataset.cohort];
  const details = arms.map((arm) => pairs[number][arm]);
  const calls = details.flatMap((detail) => detail?.calls ?? []);
  const end = Math.max(0.001, ...calls.map(([, at, seconds]) => at + (seconds ?? 0)));
  fold.append(element("div", "columns", ...arms.map((arm, index) =>
    drawTrial(arm, details[index], end, `${folder}/pair-${number.padStart(4, "0")}/${arm}`))));
}

document.addEventListener("toggle", ({ target }) => drawPair(target), true);
