// The marking page. A keystroke updates the page at once, and the queue saves it in the background.
// Only HTML that the server has sanitized is assigned to innerHTML.

import {ServerError, TaskQueue, sendRequest} from "./api.js";

const PREFETCH_COUNT = 5;
const OFFLINE_MESSAGE = "The server does not answer, so changes are not saved. Is `grade mark` running?";

const getElement = id => document.getElementById(id);
const queue = new TaskQueue(renderSaveStatus, showError);
const answerHtml = new Map(); // by digest; only the current answer and those that may be shown next
const requestedDigests = new Set();
let questions = [];
let question = {id: "", rubric: [], answers: []};
let position = 0;
let markedPositions = [];
let shownDigest = null;
let editedItem = null;
let editCount = 0;

const getAnswer = () => question.answers[position];
const isMarked = answer => answer.mark.items.length > 0 || answer.mark.score !== null;
const countStudents = answers => answers.reduce((sum, answer) => sum + answer.count, 0);
const formatNumber = value => String(Number(value.toFixed(6)));
const parseNumber = text => Number(text.replace(",", "."));

// Loading

/** Load a question and the list of questions. The same question keeps its current answer. */
async function loadQuestion(questionId = question.id) {
  const previousEditCount = editCount;
  const listing = await sendRequest("questions");
  questions = listing.questions;
  const {id} = questions.find(({id}) => id === questionId) ?? findUnfinishedQuestion() ?? questions[0];
  const loaded = await sendRequest("question", getElement("show-names").checked ? {id, names: 1} : {id});
  if (id === question.id && editCount !== previousEditCount) {
    queue.add(() => loadQuestion()); // the reply lacks the edits that are still in the queue
    return;
  }
  const currentKey = id === question.id ? getAnswer()?.key : null;
  if (id !== question.id) markedPositions = [];
  const knownAnswers = new Map(id === question.id ? question.answers.map(answer => [answer.key, answer]) : []);
  question = {...loaded, id};
  question.answers = loaded.answers.map(answer => {
    const known = knownAnswers.get(answer.key);
    return known?.pendingCount ? known : answer;
  });
  history.replaceState(null, "", `#${encodeURIComponent(id)}`);
  getElement("update").hidden = !listing.can_update;
  getElement("prompt").innerHTML = question.prompt;
  getElement("model-answer").innerHTML = question.model_answer;
  const index = question.answers.findIndex(({key}) => key === currentKey);
  showAnswer(index >= 0 ? index : Math.max(0, question.answers.findIndex(answer => !isMarked(answer))));
}

function findUnfinishedQuestion() {
  return questions.find(({id, marked, total}) => id !== question.id && marked < total);
}

/** Return the positions of up to `count` unmarked answers after the current one, wrapping around. */
function findUnmarkedPositions(count) {
  const length = question.answers.length;
  const positions = Array.from({length: length - 1}, (_, offset) => (position + offset + 1) % length);
  return positions.filter(index => !isMarked(question.answers[index])).slice(0, count);
}

function prefetchAnswers() {
  const positions = [position, ...findUnmarkedPositions(PREFETCH_COUNT), position + 1, position - 1];
  const digests = new Set(positions.map(index => question.answers[index]?.digest).filter(Boolean));
  for (const digest of answerHtml.keys()) {
    if (!digests.has(digest)) answerHtml.delete(digest);
  }
  for (const digest of digests) {
    if (answerHtml.has(digest) || requestedDigests.has(digest)) continue;
    requestedDigests.add(digest);
    sendRequest(`answers/${digest}`)
      .then(html => {
        answerHtml.set(digest, html);
        renderAnswer();
      }, showError)
      .finally(() => requestedDigests.delete(digest));
  }
}

// Rendering

function showAnswer(index) {
  position = Math.max(0, Math.min(index, question.answers.length - 1));
  const mark = getAnswer()?.mark;
  getElement("comment").value = mark?.comment ?? "";
  getElement("score").value = mark?.score ?? "";
  getElement("score").placeholder = question.max_score;
  prefetchAnswers();
  renderAnswer();
  renderMark();
}

function renderAnswer() {
  const digest = getAnswer()?.digest;
  if (digest && digest === shownDigest) return;
  shownDigest = answerHtml.has(digest) ? digest : null;
  getElement("answer").innerHTML = answerHtml.get(digest) ?? "";
  getElement("student").scrollTop = 0;
  getElement("mark").disabled = !shownDigest; // an answer cannot be marked unseen
}

function renderMark() {
  const answer = getAnswer();
  const [marked, total] = [question.answers.filter(isMarked), question.answers].map(countStudents);
  Object.assign(questions.find(({id}) => id === question.id), {marked, total});
  getElement("question").replaceChildren(
    ...questions.map(q => new Option(`${q.id} (${q.marked}/${q.total})`, q.id, false, q.id === question.id)),
  );
  Object.assign(getElement("progress"), {max: total || 1, value: total ? marked : 1});
  getElement("progress-text").textContent = `${marked} of ${total} students marked`;
  getElement("complete").hidden = marked < total;
  getElement("next-question").hidden = !findUnfinishedQuestion();
  getElement("position").textContent = answer ? `Answer ${position + 1} of ${question.answers.length}` : "No answers";
  getElement("authors").textContent =
    answer?.names?.join(", ") ?? (answer?.count > 1 ? `given by ${answer.count} students` : "");
  getElement("changed").hidden = !answer?.previous || isMarked(answer);
  getElement("changed-text").textContent = `This answer has changed since it was given ${answer?.previous?.points}.`;
  getElement("points").textContent =
    answer && isMarked(answer) ? `${formatNumber(computePoints(answer.mark))} / ${question.max_score}` : "Not marked";
  getElement("rubric").replaceChildren(...question.rubric.map(createItemRow));
}

/** Return the score to show before the server confirms it. The server's own computation is the one that counts. */
function computePoints(mark) {
  const deductions = question.rubric.filter(({id}) => mark.items.includes(id)).map(item => item.deduction);
  return Math.max(0, deductions.reduce((points, deduction) => points - deduction, mark.score ?? question.max_score));
}

function createItemRow(item, index) {
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const toggle = create("button", {className: "toggle", onclick: () => toggleItem(item)});
  toggle.ariaPressed = String(getAnswer()?.mark.items.includes(item.id) ?? false);
  toggle.append(
    create("kbd", {textContent: index + 1, hidden: index >= 9}),
    create("span", {textContent: item.text}),
    create("b", {textContent: item.deduction ? `−${formatNumber(item.deduction)}` : "0"}),
  );
  const row = create("div", {className: "item"});
  row.append(toggle, create("button", {className: "edit", textContent: "Edit", onclick: () => openItemDialog(item)}));
  return row;
}

function renderSaveStatus() {
  getElement("save-status").textContent = queue.pendingCount ? "Saving…" : "Saved";
  if (!queue.pendingCount && getElement("error-text").textContent === OFFLINE_MESSAGE) getElement("error").hidden = true;
}

function showError(error) {
  getElement("error-text").textContent = error instanceof ServerError ? error.message : OFFLINE_MESSAGE;
  getElement("error").hidden = false;
}

// Marking

function changeMark(fields) {
  const answer = getAnswer();
  if (!answer || answer.digest !== shownDigest) return;
  const {id} = question;
  Object.assign(answer.mark, fields);
  answer.pendingCount ??= 0;
  editCount++;
  renderMark();
  if (answer.isQueued) return; // the queued request will send this change too
  answer.isQueued = true;
  answer.pendingCount++;
  queue.add(async () => {
    answer.isQueued = false;
    try {
      answer.mark.revision = (await sendRequest(`marks/${answer.key}`, {id}, answer.mark)).mark.revision;
    } catch (error) {
      if (!(error instanceof ServerError)) throw error;
      showError(new ServerError(`Answer ${question.answers.indexOf(answer) + 1} was not saved. ${error.message}`));
      queue.add(() => loadQuestion());
    }
    answer.pendingCount--;
  });
}

function markAndAdvance(fields) {
  if (getAnswer()?.digest !== shownDigest) return;
  changeMark(fields);
  markedPositions.push(position);
  showNextUnmarked();
}

function showNextUnmarked() {
  showAnswer(findUnmarkedPositions(1)[0] ?? position);
}

function showNextQuestion() {
  queue.add(() => loadQuestion(findUnfinishedQuestion()?.id));
}

function toggleItem({id}) {
  const items = getAnswer()?.mark.items ?? [];
  changeMark({items: items.includes(id) ? items.filter(other => other !== id) : [...items, id]});
}

function keepPreviousMark() {
  if (getElement("changed").hidden) return;
  const {items, score, comment} = getAnswer().previous.mark;
  markAndAdvance({items, score, comment});
}

function changeScore({target}) {
  const score = target.value.trim() ? parseNumber(target.value) : null;
  const isValid = score === null || (score >= 0 && score <= question.max_score);
  target.setCustomValidity(isValid ? "" : `Enter a number from 0 to ${question.max_score}.`);
  target.reportValidity();
  changeMark({score: isValid ? score : null});
}

function openItemDialog(item = null) {
  editedItem = item;
  const count = countStudents(question.answers.filter(({mark}) => mark.items.includes(item?.id)));
  getElement("item-text").value = item?.text ?? "";
  getElement("item-deduction").value = item?.deduction ?? "";
  getElement("item-usage").textContent = count ? `Students who have this item, and are rescored: ${count}.` : "";
  getElement("item-delete").hidden = !item;
  getElement("item-dialog").showModal();
}

function changeRubric(newItem) {
  const [{id}, old] = [question, editedItem];
  getElement("item-dialog").close();
  queue.add(() => sendRequest("rubric", {id}, {old, new: newItem}));
  queue.add(() => loadQuestion());
}

async function updateGrades() {
  getElement("update").disabled = true;
  await queue.add(() => {});
  try {
    getElement("summary").textContent = await sendRequest("update", {}, null);
    getElement("summary-dialog").showModal();
  } catch (error) {
    showError(error);
  }
  getElement("update").disabled = false;
  queue.add(() => loadQuestion());
}

// Input

const KEY_ACTIONS = {
  arrowleft: () => showAnswer(position - 1),
  arrowright: () => showAnswer(position + 1),
  p: () => showAnswer(position - 1),
  n: () => showAnswer(position + 1),
  enter: () => (question.answers.every(isMarked) ? showNextQuestion() : showNextUnmarked()),
  b: () => showAnswer(markedPositions.pop() ?? position),
  k: keepPreviousMark,
  a: () => openItemDialog(),
  c: () => getElement("comment").focus(),
  s: () => (getElement("score").focus(), getElement("score").select()),
};

function handleKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (!question.id || document.querySelector("dialog[open]")) return;
  if (event.target.matches("textarea, #score")) {
    const isSubmitted = event.key === "Enter" && event.target.id === "score" && event.target.validity.valid;
    if (event.key === "Escape" || isSubmitted) event.target.blur();
    if (isSubmitted) markAndAdvance({});
    return;
  }
  if (event.key === "Enter" && event.target.matches("button, a, select")) return;
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  const action = KEY_ACTIONS[event.key.toLowerCase()];
  if (action) action();
  else if (!digit) return;
  else if (!event.repeat) handleDigit(Number(digit), event.shiftKey);
  event.preventDefault();
}

function handleDigit(digit, isToggle) {
  const item = question.rubric[digit - 1];
  if (item && isToggle) toggleItem(item);
  else if (item) markAndAdvance({items: [item.id], score: null});
  else if (digit === 0) markAndAdvance({items: [], score: 0});
}

const CLICK_ACTIONS = {
  "previous": KEY_ACTIONS.p,
  "next": KEY_ACTIONS.n,
  "keep": keepPreviousMark,
  "add-item": KEY_ACTIONS.a,
  "update": updateGrades,
  "next-question": showNextQuestion,
  "show-names": () => queue.add(() => loadQuestion()),
  "dismiss": () => (getElement("error").hidden = true),
  "item-cancel": () => getElement("item-dialog").close(),
  "item-delete": () => confirm("Delete this item from the rubric and from every answer?") && changeRubric(null),
  "summary-close": () => getElement("summary-dialog").close(),
};
for (const [id, action] of Object.entries(CLICK_ACTIONS)) {
  getElement(id).addEventListener("click", event => {
    if (event.detail) event.currentTarget.blur(); // after a mouse click, Enter must not press the button again
    action();
  });
}
getElement("question").onchange = ({target}) => {
  const id = target.value;
  target.blur();
  queue.add(() => loadQuestion(id));
};
getElement("comment").oninput = ({target}) => changeMark({comment: target.value});
getElement("score").oninput = changeScore;
getElement("item-form").onsubmit = event => {
  event.preventDefault();
  const deduction = Math.abs(parseNumber(getElement("item-deduction").value));
  changeRubric({id: 0, text: getElement("item-text").value, deduction});
};
addEventListener("keydown", handleKey);
addEventListener("focus", () => queue.add(() => loadQuestion())); // shows what other tabs have saved
addEventListener("beforeunload", event => queue.pendingCount && event.preventDefault());
queue.add(() => loadQuestion(decodeURIComponent(location.hash.slice(1))));
