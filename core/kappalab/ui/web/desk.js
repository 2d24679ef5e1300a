// The label view. It holds the next rows, so a key shows a new row without waiting for the server.
// Every label names the row that was on screen, and that row changes only by the reviewer's hand.
// A task is one row to be labelled for one check.

const ROWS_KEPT = 300;

function idOf({ check, key, content }) {
  return JSON.stringify([check, key, content]);
}

function tasksOf(row) {
  return row.asks.map((ask) => ({ ...ask, row, key: row.key, content: row.content_hash }));
}

// The server sends a row's fields once. They outlive a desk, as what it last told the server does.
function withFields(given) {
  const kept = (globalThis.kappalabFields ??= new Map());
  const whole = (rows) => rows.map((row) => ({ ...row, fields: row.fields ?? kept.get(row.drawing) })).filter((row) => row.fields);
  const [rows, undoable] = [whole(given.rows), whole(given.undoable)];
  for (const { drawing, fields } of [...rows, ...undoable]) {
    kept.delete(drawing); // so that it is the newest
    kept.set(drawing, fields);
  }
  for (const drawing of [...kept.keys()].slice(0, -ROWS_KEPT)) kept.delete(drawing);
  const lacksRows = rows.length < given.rows.length;
  return { ...given, rows, undoable, ...(lacksRows && { refreshes: true, ending: null }) };
}

function snippet({ fields }) {
  const telling = fields.filter(({ slot }) => slot.role !== "history");
  const text = telling.map(({ parts, turns }) => parts[0] ?? turns.find(asks)?.pieces.find(({ text }) => text)?.text).find(Boolean) ?? "";
  return `“${text.slice(0, 60)}${text.length > 60 ? "…" : ""}”`;
}

// A label among those of its check. One that an older page left may be none of them.
function choiceOf({ choices, skip }, label) {
  if (label === skip.value) return { word: skip.word, title: "Skip", tone: "" };
  return { word: label, title: label, tone: "", ...choices.find(({ value }) => value === label) };
}

function tag(check, label) {
  const { tone, word } = choiceOf(check, label);
  return prose("span", `tag ${tone}`, word);
}

function aboutView(check, { row, queue, label }) {
  const lines = (row.opinions ?? []).map(({ reviewer, label, note, is_mirrored }) => {
    const mirrored = is_mirrored ? [element("span", "small", "(written with the sides the other way round)")] : [];
    return element("p", "opinion", tag(check, label), element("b", "", reviewer), prose("span", "", note), ...mirrored);
  });
  if (queue === "changed") lines.push(element("p", "alert", "This row has changed since you labelled it. Read it afresh."));
  const whose = queue === "ruling" ? "The ruling" : "Your label";
  if (label) lines.push(element("p", "small", `${whose} so far: ${choiceOf(check, label).word}`));
  return lines;
}

function figuresView(figures) {
  const remarks = figures.remarks.map((remark) => element("p", "small", remark));
  if (!figures.judges.length) return [element("div", "", element("h2", "decision", figures.decision), ...remarks)];
  const figure = (id, name) => element("p", id, element("span", "name", name), element("b", "", figures[id]));
  const most = Math.max(1, ...figures.judges.flatMap((judge) => judge.errors));
  const bar = (count) => {
    const fill = element("i", "");
    fill.style.width = `${(72 * count) / most}%`;
    return element("span", "", fill, count);
  };
  return [
    element(
      "div",
      "",
      element("div", "pair", figure("agreement", "Agreement"), figure("kappa", "Kappa")),
      ...remarks,
    ),
    element(
      "div",
      "",
      element("h2", "decision", figures.decision),
      ...(figures.decided === null ? [] : [Object.assign(element("progress", ""), { value: figures.decided, ariaLabel: "Towards a decision" })]),
      element("p", "small", figures.target),
    ),
    element(
      "div",
      "",
      element("h2", "", "Where does each judge disagree?"),
      element("div", "errors small", ...figures.error_titles.map((kind) => element("span", "", kind))),
      ...figures.judges.map((judge) =>
        element("div", "judge", judge.name, element("div", "errors", ...judge.errors.map(bar))),
      ),
    ),
  ];
}

class Desk {
  constructor(root) {
    this.part = (id) => root.querySelector(`#${id}`);
    this.reading = new Reading(this.part("fields"));
    this.sender = new Sender(root, true);
    this.listeners = new AbortController();
    const options = { signal: this.listeners.signal };
    // After a mouse click, Space must scroll the row and not press the button again.
    const press = (action, value, click) => {
      this.keys.leaveFinding();
      this.act(action, value);
      if (click?.detail) this.keys.focusRow();
    };
    this.picker = new Picker(this.part, ({ value }, click) => press("label", value, click), options);
    this.keys = new Keys(this.part, this.picker, (action) => this.act(action), options);
    for (const action of ["skip", "undo"]) {
      this.part(action).addEventListener("click", (click) => press(action, undefined, click), options);
    }
    const leaveControl = ({ detail }) => detail && this.part("row").querySelector("summary:focus, button:focus") && this.keys.focusRow();
    this.part("row").addEventListener("click", leaveControl, options);
    this.part("note").addEventListener("input", () => this.act("keepDraft"), options);
    this.part("note").addEventListener("blur", () => this.act("saveNote"), options);
    addEventListener("pagehide", () => this.act("saveNote"), options);
    addEventListener(OUTBOX_CHANGED, () => this.drawSaved(), options);
    addEventListener("storage", (event) => this.onOtherTab(event), options);
    this.timer = setInterval(() => this.drawSaved(), 1000);
  }

  // Two tabs would start on the same row, and the second label would overwrite the first.
  onOtherTab({ key, newValue }) {
    if (newValue && key.startsWith(this.outbox.prefix)) this.follow(JSON.parse(newValue));
    this.drawNote();
  }

  follow(entry) {
    this.notes.sent(entry);
    if (!this.isAtHome(entry) || entry.noteOnly) return;
    const isOnScreen = this.task && idOf(entry) === idOf(this.task);
    if (this.data.stay) {
      const counts = entry.queue !== "recheck" || this.check?.choices.some(({ value }) => value === entry.label);
      if (isOnScreen && counts) this.show({ ...this.task, label: entry.label });
    } else if (entry.label) {
      this.dealtWith.set(idOf(entry), entry.label);
      this.putBack = this.putBack.filter((task) => idOf(task) !== idOf(entry));
      if (isOnScreen) this.show(this.nextTask());
    }
  }

  // A ruling does not stand in for a label, nor a label for a ruling.
  isAtHome(entry) {
    return this.data.checks.some(({ id }) => id === entry.check) && (entry.queue === "ruling") === this.data.ruling;
  }

  update({ data: given, setStateValue }) {
    const data = withFields(given);
    const fresh = data.view !== this.data?.view;
    const restyled = data.highlight !== this.data?.highlight;
    if (fresh) this.act("saveNote");
    this.data = data;
    learnAddresses(data.addresses);
    this.fetched = fetchAhead(data.addresses);
    this.outbox = new Outbox(data.outbox);
    this.sender.update({ data, setStateValue, held: [...data.rows, ...data.undoable].map((row) => row.drawing) });
    if (fresh) this.reset();
    if (!this.task) this.show(this.nextTask());
    else if (restyled) this.reading.draw(this.task.row.fields, data.highlight);
    if (fresh) this.keys.ask();
    this.drawChecks();
    this.part("labelled").textContent = data.done.toLocaleString("en");
    this.part("of").textContent = data.of;
    Object.assign(this.part("progress"), { max: Math.max(1, data.total), value: data.done });
    this.part("remarks").replaceChildren(...data.remarks.map((remark) => element("p", "", remark)));
    this.drawFigures();
    this.drawSaved();
  }

  reset() {
    this.notes = new Notes(this.outbox);
    const unsent = this.outbox.entries().filter((entry) => this.isAtHome(entry) && !entry.noteOnly);
    this.inherited = new Set(unsent.map((entry) => entry.receipt));
    // The server's rows lag behind the keys, so the desk keeps its own list of tasks dealt with.
    this.dealtWith = new Map(unsent.filter((entry) => entry.label).map((entry) => [idOf(entry), entry.label]));
    this.undone = new Set();
    this.history = []; // tasks as they stood before each label given here
    this.putBack = []; // tasks that an undo took off the screen
    this.task = undefined;
    this.tell("");
  }

  nextTask() {
    if (this.data.stay) return this.data.rows.flatMap(tasksOf)[0];
    const rows = this.task ? [this.task.row, ...this.data.rows] : this.data.rows;
    return this.putBack.pop() ?? rows.flatMap(tasksOf).find((task) => !this.dealtWith.has(idOf(task)));
  }

  // Between rows it stays the last one's, so that letters on their way to a value stay letters.
  get check() {
    const { checks } = this.data;
    return checks.find(({ id }) => id === this.lastCheck) ?? checks[0];
  }

  act(action, value) {
    try {
      if (action === "undo") this.undo();
      else if (!this.task) return;
      else if (action === "keepDraft") this.notes.keepDraft(this.task, this.part("note").value);
      else if (action === "saveNote") this.saveNote();
      else this.label(action === "skip" ? this.check.skip.value : value);
    } catch (error) {
      this.tell(`Not saved: the browser's storage is full or switched off (${error.name}).`, true);
    }
  }

  post(task, label, more = {}) {
    const { check, queue, key, content, chosen_by, shuffle } = task;
    const entry = { check, queue, key, content, chosenBy: chosen_by, shuffle, label, note: this.notes.of(task).trim(), ...more };
    this.outbox.add(entry);
    this.notes.sent(entry);
    this.notes.dropDraft(task);
  }

  // A note on a row that has its label needs no new one. Any other waits in the browser for a label.
  saveNote() {
    const task = this.task;
    if (!this.notes.isEdited(task)) return this.notes.dropDraft(task); // it would hide a later note
    if (!task.label) return;
    this.post(task, task.label, { queue: this.data.ruling ? "ruling" : "revisit", noteOnly: true });
    this.tell("The note is saved.");
  }

  label(label) {
    const task = this.task;
    this.post(task, label);
    this.history.push(task);
    this.dealtWith.set(idOf(task), label);
    const hasty = performance.now() - this.shownAt < HASTY_MS;
    const name = choiceOf(this.check, label).title + (this.data.checks.length > 1 ? ` for ${this.check.name}` : "");
    this.tell(hasty ? `Double tap? ${this.picker.hint("U")} takes back ${name} on ${snippet(task.row)}` : `Last label: ${name}, on ${snippet(task.row)}`, hasty);
    this.show(this.data.stay ? { ...task, label } : this.nextTask());
  }

  undo() {
    const task = this.history.at(-1) ?? this.earlierLabel();
    if (!task) return;
    this.post(task, task.label);
    this.history.pop();
    this.undone.add(idOf(task));
    if (this.task && !this.data.stay) this.putBack.push(this.task);
    this.putBack = this.putBack.filter((other) => idOf(other) !== idOf(task));
    this.dealtWith.delete(idOf(task));
    this.tell("Undone. This is that row again.");
    this.show(task);
  }

  // The latest label from before this page was loaded. The server must have them all to know it.
  earlierLabel() {
    if (this.outbox.entries().some((entry) => this.inherited.has(entry.receipt))) return undefined;
    return this.data.undoable.flatMap(tasksOf).find((task) => !this.undone.has(idOf(task)));
  }

  show(task) {
    // The next check on the same row leaves the text where the reviewer has scrolled it.
    const changed = !task || task.key !== this.task?.key || task.content !== this.task.content;
    this.keys.turnTo(task && this.notes.nameOf(task));
    this.task = task;
    this.lastCheck = task?.check ?? this.lastCheck;
    this.shownAt = performance.now();
    const view = this.part("row");
    const hadKeys = this.keys.areHere();
    view.dataset.key = task?.key ?? "";
    view.dataset.check = task?.check ?? "";
    this.drawNote();
    this.drawFigures();
    this.part("about").replaceChildren(...(task ? aboutView(this.check, task) : []));
    this.drawChecks();
    if (hadKeys && (changed || !this.keys.areHere())) this.keys.focusRow(); // what had the focus may go
    const hasEnded = !task && Boolean(this.data.ending);
    if (task && this.part("desk").classList.contains("ended")) this.keys.ask(); // a button elsewhere brought more
    this.part("desk").classList.toggle("ended", hasEnded);
    this.part("undo").hidden = hasEnded && !this.history.length && !this.earlierLabel();
    if (!changed) return;
    if (!task) return this.reading.say(this.data.ending ?? "Waiting for the next rows…");
    const has = (place) => task.row.fields.some(({ slot }) => slot.place === place);
    this.part("desk").classList.toggle("wide", has("source") && has("output"));
    this.part("desk").classList.toggle("of-pair", has("side"));
    this.reading.draw(task.row.fields, this.data.highlight);
    const hidden = this.part("last").getBoundingClientRect().bottom - view.getBoundingClientRect().top;
    if (hidden > 1) this.part("desk").scrollIntoView();
  }

  drawNote() {
    const field = this.part("note");
    const note = this.task ? this.notes.of(this.task) : "";
    if (field.value !== note) field.value = note;
    field.readOnly = !this.task;
  }

  // Figures that count a row which an undo has brought back, or stop counting it, tell its verdict.
  drawFigures() {
    const { figures, checks } = this.data;
    const isBack = Boolean(this.task) && checks.some(({ id }) => this.undone.has(idOf({ ...this.task, check: id })));
    this.part("figures-wait").hidden = !(figures && isBack);
    const shown = isBack ? null : figures;
    if (shown !== this.figuresDrawn) this.part("figures").replaceChildren(...(shown ? figuresView(shown) : []));
    this.figuresDrawn = shown;
  }

  drawChecks() {
    const { checks } = this.data;
    const now = this.check.id;
    const when = this.check.choices.every(({ key }) => key) ? `, before you ${this.data.ruling ? "rule" : "label"}` : "";
    this.picker.offer(this.check.choices, Boolean(this.task));
    this.part("note").placeholder = `Note (${this.picker.hint("N")})${when}`;
    // All are drawn in one place, so that the buttons stay put whichever is shown.
    const criteria = checks.map(({ id, lead, criterion }) =>
      element("p", id === now ? "criterion" : "criterion unseen", element("span", "name", lead), " ", criterion),
    );
    const steps = checks.map((check) => {
      const { id, name } = check;
      const given = this.task && this.dealtWith.get(idOf({ ...this.task, check: id }));
      const isAsked = this.task?.row.asks.some((ask) => ask.check === id);
      const state = given ? [tag(check, given)] : this.task && !isAsked ? [element("i", "", "not asked here")] : [];
      const step = element("li", isAsked || given ? "" : "idle", element("span", "", name), ...state);
      return Object.assign(step, { title: name, ariaCurrent: this.task && id === now ? "step" : null });
    });
    this.part("checks").replaceChildren(...(checks.length > 1 ? steps : []));
    const drawn = JSON.stringify([now, checks]); // a long criterion keeps its scroll
    if (drawn !== this.criteriaDrawn) this.part("criterion").replaceChildren(...criteria);
    this.criteriaDrawn = drawn;
  }

  tell(message, alert = false) {
    this.part("last").textContent = message;
    this.part("last").classList.toggle("alert", alert);
  }

  drawSaved() {
    this.outbox.tell(this.part("saved"), `All ${this.data.ruling ? "rulings" : "labels"} are saved.`);
  }

  close() {
    this.act("saveNote");
    this.keys.close();
    this.sender.close();
    clearInterval(this.timer);
    this.listeners.abort();
  }
}

export default mount(Desk);
