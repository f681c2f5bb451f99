// A button acts on what the screen shows. A press waits until every value has been taken in, and
// is then made again; if a value was refused, it is not made at all.
(() => {
  const BUTTONS = ".button:not(a, [aria-haspopup], label *)";
  // These use no value, or must work while the server is busy or away.
  const AT_ONCE = /^(ask-to-remove|cancel|dismiss|glossary|keep|projector|remove|retry|skip|.*tour.*)$/;
  const FIELDS = ".mantine-TextInput-input, .mantine-NumberInput-input";
  const NOT_DONE = "Nothing was done. Check the values shown, then press again.";
  const MOVED_ON = "Nothing was done, because the page changed first. Check it, then press again.";

  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const message = () => document.getElementById("message").textContent;
  const nameOf = (element) => element.ariaLabel ?? element.textContent;

  let queue = Promise.resolve();
  let held = 0;
  let repeating = false;
  let typed = false; // Since the last press.
  let refusals = 0;
  let unheeded = false; // A typed value was refused, and no press has been stopped for it yet.

  // Whether a field shows other text than Dash holds, as a debounced one does for a while.
  function lags(field) {
    const props = window.ceda.propsOf(field.id);
    if (!props) return false;
    const value = props.value ?? "";
    return typeof value === "number" && field.value !== ""
      ? value !== Number(field.value)
      : String(value) !== field.value;
  }

  const fields = () => all(FIELDS).filter((field) => field.offsetParent);
  const unusable = () => fields().find((field) => field.validity.badInput || lags(field));

  // A view may be drawn again while its button waits, and a pin's id changes with its figure.
  function track(button) {
    const { id } = button;
    const name = nameOf(button);
    const area = button.closest(".live")?.id;
    const figures = () => all("figure", document.getElementById(area) ?? document);
    const [place, count] = [figures().indexOf(button.closest("figure")), figures().length];
    const namesake = (root) => {
      const found = root ? all(BUTTONS, root).filter((each) => nameOf(each) === name) : [];
      return found.length === 1 ? found[0] : null;
    };
    function find() {
      if (id && document.getElementById(id)) return document.getElementById(id);
      if (place >= 0) return figures().length === count ? namesake(figures()[place]) : null;
      if (!id && button.isConnected) return button;
      // A bare label, such as "Leave out", may by now stand beside something else.
      return !id || button.ariaLabel ? namesake(document.getElementById(area)) : null;
    }
    // With a plain id, a button sends the controls' values. Any other carries what its view drew.
    const outdated = () =>
      (!id || id.startsWith("{")) &&
      document.getElementById(`${area}-status`)?.querySelector(":scope > .stale");
    return { find, outdated };
  }

  const busy = () => window.ceda.choosing() || window.ceda.changing();

  function stop(reason) {
    unheeded = typed = false;
    window.ceda.say(`${reason.replace(NOT_DONE, "").trim()} ${NOT_DONE}`);
  }

  async function repeat(press, refusalsBefore) {
    await window.ceda.until(() => !busy());
    if (refusals !== refusalsBefore || (unheeded && message())) return stop(message());
    const field = unusable();
    if (field) return stop(`“${nameOf(field.labels[0] ?? field)}” has no usable value.`);
    if (press.outdated()) return void standAside(press, refusalsBefore);
    const button = press.find();
    if (!button) return window.ceda.say(MOVED_ON);
    typed = false;
    repeating = true;
    button.click();
    repeating = false;
  }

  function count(step) {
    held += step;
    document.documentElement.toggleAttribute("data-pressing", held > 0);
  }

  function enqueue(press, refusalsBefore) {
    count(1);
    queue = queue
      .then(() => repeat(press, refusalsBefore))
      .catch(reportError)
      .then(() => count(-1));
  }

  // An analysis may take minutes, and other presses must not wait behind this one.
  async function standAside(press, refusalsBefore) {
    await window.ceda.until(() => !press.outdated());
    enqueue(press, refusalsBefore);
  }

  function hold(button) {
    const [press, refusalsBefore] = [track(button), refusals];
    // Undo makes nothing, so a refusal that is already on screen need not stop it.
    if (button.dataset.action === "undo" || !message()) unheeded = false;
    if (!(held || unheeded || busy() || press.outdated() || unusable())) return false;
    if (document.activeElement.matches(FIELDS)) document.activeElement.blur();
    enqueue(press, refusalsBefore);
    return true;
  }

  function onClick(event) {
    const button = event.target.closest?.(BUTTONS);
    if (repeating || !button || AT_ONCE.test(button.dataset.action ?? "")) return;
    if (hold(button)) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else typed = false;
  }

  addEventListener("click", onClick, true);
  addEventListener("input", ({ target }) => {
    if (target.matches(FIELDS)) [typed, unheeded] = [true, false];
  });
  addEventListener("ceda:refused", () => {
    refusals += 1;
    unheeded = typed;
  });
})();
