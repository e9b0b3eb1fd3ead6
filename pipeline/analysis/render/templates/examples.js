// Lists the questions that pass the filters, a few at a time, so that thousands stay quick.
// The data's text only ever enters the page as text nodes.
"use strict";

const AT_A_TIME = 50;
const byId = (id) => document.getElementById(id);
const { largestCount, passages, questions, models, filters } = JSON.parse(byId("content").textContent);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const counted = (number) => number.toLocaleString("en");

// Marking a text

const INSIDE_A_WORD = /(?<=[\p{L}\p{N}])[\p{L}\p{N}]|(?<=\d)[.,]\d|(?<=\d[.,])\d/uy;

function isInsideAWord(text, place) {
  INSIDE_A_WORD.lastIndex = place;
  return INSIDE_A_WORD.test(text);
}

// Every place of an answer in a text, as whole words. 1200 also finds "1,200".
function mentions(text, answer) {
  const isNumber = /^\d+(\.\d+)?$/.test(answer);
  const pattern = isNumber
    ? answer.replace(/\B(?=(\d{3})+(\.|$))/g, ",?").replace(".", "\\.")
    : answer.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  const found = [...text.matchAll(new RegExp(pattern, "gi"))];
  const places = found.map((match) => [match.index, match.index + match[0].length]);
  const whole = places.filter((edges) => !edges.some((edge) => isInsideAWord(text, edge)));
  return whole.length || isNumber ? whole : places; // some scripts have no spaces
}

// A count is not read from the text: the 1 of "Week 1" has nothing to do with one field goal.
const mayBeACount = (part) => /^\d+$/.test(part) && Number(part) <= largestCount;

function answerMarks(text, accepted) {
  return accepted.flatMap(([type, parts], place) =>
    parts
      .map((part) => part.trim())
      .filter((part) => part && (type === "date" || !mayBeACount(part)))
      .flatMap((part) => mentions(text, part))
      .map(([start, end]) => ({ role: place === 0 ? "gold" : "also", start, end })),
  );
}

function evidenceMarks(text, evidence, wantedSide) {
  // Python counts an emoji as one character, and JavaScript as two.
  const characters = Array.from(text);
  const offset = (place) => characters.slice(0, place).join("").length;
  return evidence
    .filter(([, side]) => side === wantedSide)
    .map(([role, , start, end]) => ({
      role: ["plus", "minus", "counted"].includes(role) ? role : "span",
      start: offset(start),
      end: offset(end),
    }));
}

// The text cut at every edge of a mark, since marks may overlap.
function marked(text, marks) {
  const edges = [...new Set([0, text.length, ...marks.flatMap((m) => [m.start, m.end])])];
  edges.sort((a, b) => a - b);
  return edges.slice(1).map((end, place) => {
    const start = edges[place];
    const covering = marks.filter((mark) => mark.start <= start && end <= mark.end);
    if (!covering.length) return text.slice(start, end);
    const roles = new Set(covering.map((mark) => mark.role));
    if (roles.has("gold")) roles.delete("also");
    const isOperand = (mark) => mark.role === "plus" || mark.role === "minus";
    if (covering.some((mark) => isOperand(mark) && mark.start < start)) roles.add("continued");
    return element("mark", [...roles].join(" "), text.slice(start, end));
  });
}

// One question

const acceptedText = ([type, parts]) => parts.join(type === "date" ? " " : "; ");

function givenText({ spans }) {
  if (!spans.length) return "(no answer)";
  return spans.map((span) => span ?? "(not in the record)").join("; ") || "(empty)";
}

// Such as "from 100 − 12.5". A constant stands only here, since it is in neither text.
function sumText(evidence) {
  const signs = { plus: "+", minus: "−" };
  const terms = evidence.filter(([role]) => Object.hasOwn(signs, role));
  const sum = terms.map(([role, , , , text]) => `${signs[role]} ${text}`).join(" ");
  return sum && ` from ${sum.replace(/^\+ /, "")}`;
}

// What the answer rests on, as far as the shading does not say it.
function workingText({ spans, evidence, head }) {
  if (!spans.length) return "";
  if (!evidence.length) {
    const isEmptySum = head === "arithmetic" && spans[0] === "0";
    return isEmptySum ? " (it picked no number, so it points at nothing)" : " (it points at nothing)";
  }
  const places = evidence.filter(([role]) => role === "counted").length;
  if (places) return ` from counting in ${places} shaded ${places === 1 ? "place" : "places"}`;
  return sumText(evidence);
}

function modelColumn(question, name, answer) {
  const facts = [answer.error || "Right", `F1 ${Math.round(100 * answer.f1)}`];
  if (answer.head) facts.push(`head: ${answer.head}`);
  if (answer.disagrees) facts.push("scores.csv says otherwise");
  const given = element("span", answer.error ? "down" : "up", `${name}: ${givenText(answer)}`);
  const about = element("small", "", facts.join(" · "));
  const working = element("span", "working", workingText(answer));
  const column = element("div", "", element("p", "given", given, working, about));
  const inQuestion = evidenceMarks(question.text, answer.evidence, "question");
  if (inQuestion.length) {
    const marks = [...inQuestion, ...answerMarks(question.text, question.accepted)];
    column.append(element("p", "question", element("i", "", ...marked(question.text, marks))));
  }
  const passage = passages[question.passage];
  const marks = [
    ...evidenceMarks(passage, answer.evidence, "passage"),
    ...answerMarks(passage, question.accepted),
  ];
  column.append(element("p", "passage", ...marked(passage, marks)));
  return column;
}

function article(row) {
  const question = questions[row];
  const [gold, ...others] = new Set(question.accepted.map(acceptedText));
  const accepted = element("p", "accepted", "Gold: ", element("b", "", gold || "(none)"));
  others.filter(Boolean).forEach((text, place) => {
    accepted.append(place ? " or " : " · also accepted: ", element("b", "", text));
  });
  const type = question.accepted[0][0];
  return element(
    "article",
    "",
    element("h3", "", question.text),
    element("small", "", `${type} · ${question.passageId} · ${question.id}`),
    accepted,
    element("div", "pair", ...models.map((m) => modelColumn(question, m.name, m.answers[row]))),
  );
}

// Filtering

const searchable = (text) => text.toLowerCase().replace(/\s+/g, " ");
const passageTexts = passages.map(searchable);
const ownTexts = questions.map((question, row) => {
  const given = models.map((model) => givenText(model.answers[row]));
  const texts = [question.text, question.id, question.passageId, ...given];
  return [...texts, ...question.accepted.map(acceptedText)].map(searchable).join("\n");
});

for (const filter of filters) {
  filter.menu = element("select", "", new Option("All", ""));
  filter.menu.id = filter.label.toLowerCase().replaceAll(" ", "-");
  for (const option of filter.options) {
    option.rows = new Set(option.rows);
    option.entry = new Option(option.name, option.name);
    filter.menu.append(option.entry);
  }
  byId("filters").lastElementChild.before(element("label", "", filter.label, filter.menu));
}

function rowsWithText() {
  const text = searchable(byId("text").value).trim();
  const inPassage = passageTexts.map((own) => byId("in-passages").checked && own.includes(text));
  const hasText = (row) => ownTexts[row].includes(text) || inPassage[questions[row].passage];
  return [...questions.keys()].filter(hasText);
}

function passing(rows, someFilters) {
  const inUse = someFilters.filter((filter) => filter.menu.selectedIndex > 0); // 0 is "All"
  const chosen = inUse.map((filter) => filter.options[filter.menu.selectedIndex - 1]);
  return rows.filter((row) => chosen.every((option) => option.rows.has(row)));
}

let matching = [];

function showMore() {
  const listed = byId("cases").childElementCount;
  byId("cases").append(...matching.slice(listed, listed + AT_A_TIME).map(article));
  const left = matching.length - byId("cases").childElementCount;
  byId("more").hidden = left === 0;
  byId("more").textContent = `Show ${Math.min(left, AT_A_TIME)} more (${counted(left)} left)`;
}

function applyFilters() {
  const rows = rowsWithText();
  // An option's count is what choosing it would leave, given the other filters.
  for (const filter of filters) {
    const candidates = passing(rows, filters.filter((other) => other !== filter));
    for (const { name, rows: members, entry } of filter.options) {
      entry.text = `${name} (${counted(candidates.filter((row) => members.has(row)).length)})`;
    }
  }
  matching = passing(rows, filters);
  byId("count").textContent =
    `${counted(matching.length)} of ${counted(questions.length)} pass the filters.`;
  byId("cases").replaceChildren();
  showMore();
}

// The address holds each filter that is not at its default, so reload, Back and a link work.

const controls = [
  ...filters.map(({ menu, chosen }) => ({ field: menu, initial: chosen ?? "" })),
  { field: byId("text"), initial: "" },
  { field: byId("in-passages"), initial: "true" },
];
const valueOf = (field) => (field.type === "checkbox" ? String(field.checked) : field.value);
let isTyping = false;

function readAddress() {
  const stated = new URLSearchParams(location.hash.slice(1));
  for (const { field, initial } of controls) {
    const value = stated.get(field.id) ?? initial;
    if (field.type === "checkbox") field.checked = value !== "false";
    else field.value = value;
    if (field.selectedIndex < 0) field.selectedIndex = 0; // a link from another model's page
  }
  isTyping = false;
  applyFilters();
}

function writeAddress({ target }) {
  const changed = controls.filter(({ field, initial }) => valueOf(field) !== initial);
  const stated = new URLSearchParams(changed.map(({ field }) => [field.id, valueOf(field)]));
  // A typed phrase is one step for Back, and not one a letter.
  const goesOn = isTyping && target.id === "text";
  isTyping = target.id === "text";
  applyFilters();
  history[goesOn ? "replaceState" : "pushState"](null, "", `#${stated}`);
}

for (const { field } of controls) {
  field.addEventListener(field.id === "text" ? "input" : "change", writeAddress);
}
addEventListener("popstate", readAddress);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", showMore);
readAddress();
