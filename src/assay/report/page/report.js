// Draws a pair when it is first opened. Recorded text only ever becomes text nodes.
"use strict";
const { cohorts, shared } = JSON.parse(document.getElementById("timelines").textContent);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function drawCall([index, at, seconds], end, trial, cohort) {
  const call = shared[index];
  const bar = element("i", "");
  bar.style.marginLeft = `${(99 * at) / end}%`;
  bar.style.width = `${(99 * (seconds ?? 0)) / end}%`;
  const count = (value, unit) => (value === null ? [] : [`${value.toLocaleString("en")} ${unit}`]);
  const sizes = [...count(call.bytes, "bytes"), ...count(call.tokens, "tokens"), ...count(seconds, "s")];
  const whole = call.blob ? `${cohort}/blobs/${call.blob}` : `${trial}/receipt.json`;
  return element("div", "call",
    element("p", call.error ? "failed" : "", element("b", "", call.tool), call.error ? " (error) " : " ",
      element("span", "quiet", sizes.join(", "))),
    element("div", "when", bar),
    element("pre", "", call.args),
    element("pre", "", call.reply),
    call.cut ? element("p", "quiet", `Cut here. The whole is in ${whole}`) : "",
    call.submitted ? element("p", "", `The model got ${call.submitted}.`) : "");
}

function drawTrial(arm, detail, end, folder, cohort) {
  const column = element("div", "", element("h4", "", arm));
  if (detail === undefined) {
    column.append("This trial has no sound receipt.");
    return column;
  }
  if (detail !== null) {
    const [status, cause, position, grades, more] = shared[detail.outcome];
    column.append(
      element("p", "", `Ran ${position === 1 ? "first" : "second"}: ${status}. ${cause}`),
      element("ul", "", ...grades.map(([name, result, reason]) =>
        element("li", "", `${name} `, element("span", result, result), reason && `: ${reason}`))),
      ...detail.calls.map((call) => drawCall(call, end, folder, cohort)),
      more ? element("p", "", `${more} more calls are not shown.`) : "");
  }
  column.append(element("p", "quiet", `${detail ? "" : "There is no room for it here. "}assay show ${folder}`));
  return column;
}

document.addEventListener("toggle", ({ target }) => {
  const number = target.dataset.pair;
  if (!number || target.children.length > 1) return;
  const { folder, arms, pairs } = cohorts[target.parentElement.dataset.cohort];
  const details = arms.map((arm) => pairs[number][arm]);
  const calls = details.flatMap((detail) => detail?.calls ?? []);
  const end = Math.max(0.001, ...calls.map(([, at, seconds]) => at + (seconds ?? 0)));
  target.append(element("div", "columns", ...arms.map((arm, index) =>
    drawTrial(arm, details[index], end, `${folder}/pair-${number.padStart(4, "0")}/${arm}`, folder))));
}, true);
