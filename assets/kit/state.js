// What the browser holds: a data key and a recipe per tab, an undo history, and each file's recipe.
(() => {
  const STATE = "ceda:state";
  const HISTORY = "ceda:history";
  const RECIPE = "ceda:recipe:";
  const REMOVED = "ceda:removed";
  const UNDO_STEPS = 50;
  const NOTHING = { key: null, recipe: {} };

  const tabId = crypto.getRandomValues(new Uint32Array(2)).join("-");
  let current = NOTHING;
  let undoable = [];
  let said; // A new state may bring a message, which later edits carry along.
  let refusals; // The state's count of refused edits.

  const set = (id, props) => window.dash_clientside.set_props(id, props);
  const isUpload = (key) => key !== null && !key.startsWith("demo:");

  // Storage may be switched off or full. The tab then works on, and only a reload forgets.
  function attempt(use) {
    try {
      return use();
    } catch {
      return null;
    }
  }
  const load = (area, name) => attempt(() => JSON.parse(window[area].getItem(name)));
  const save = (area, name, value) =>
    attempt(() => window[area].setItem(name, JSON.stringify(value)));

  // This tab's own recipe for a file comes before the one that any tab edited last.
  function stateFor(key) {
    const own = load("sessionStorage", RECIPE + key);
    return { key, recipe: own?.response ? own : (load("localStorage", RECIPE + key) ?? {}) };
  }

  function clear(area, prefix) {
    const names = attempt(() => Object.keys(window[area])) ?? [];
    for (const name of names) if (name.startsWith(prefix)) window[area].removeItem(name);
  }

  async function restore() {
    const linked = await window.ceda.linkedState();
    const named = new URLSearchParams(location.search).get("file");
    if (named) window.ceda.clearAddress();
    const own = load("sessionStorage", STATE);
    current = linked ?? (named ? stateFor(named) : (own ?? load("localStorage", STATE) ?? NOTHING));
    undoable = (!named && !linked && load("sessionStorage", HISTORY)) || [];
    return [current, { id: tabId, pressed: 0, cancel: false }];
  }

  // Called with every new state. Returns whether Undo is disabled.
  function remember(state) {
    if (!state) return true;
    if (state.edited && state.edited !== state.key) {
      set("state", { data: current });
      return undoable.length === 0;
    }
    if (state.refusals && state.refusals !== refusals) dispatchEvent(new Event("ceda:refused"));
    refusals = state.refusals;
    const edited = JSON.stringify(state.recipe) !== JSON.stringify(current.recipe);
    const moved = state.key !== current.key;
    if (moved) undoable = [];
    else if (edited) undoable = [...undoable, current.recipe].slice(-UNDO_STEPS);
    if (moved || edited) say(state.message !== said ? (state.message ?? null) : null);
    said = state.message;
    current = { key: state.key, recipe: state.recipe };
    save("sessionStorage", STATE, current);
    save("sessionStorage", HISTORY, undoable);
    save("localStorage", STATE, current);
    if (isUpload(current.key)) save("sessionStorage", RECIPE + current.key, current.recipe);
    if (edited && isUpload(current.key)) keepRecipe();
    dispatchEvent(new CustomEvent("ceda:state", { detail: current }));
    return undoable.length === 0;
  }

  const keepRecipe = () => save("localStorage", RECIPE + current.key, current.recipe);

  // For an edit that failed on its way. The controls go back to the choices that still hold.
  const refuse = () => set("state", { data: { ...current, refusals: (refusals ?? 0) + 1 } });

  function undo() {
    if (!undoable.length) return;
    current = { key: current.key, recipe: undoable.pop() };
    if (isUpload(current.key)) keepRecipe();
    say(null);
    set("state", { data: current });
  }

  // `opened` makes the same file count as new, so that views recover after it was removed.
  function open(key, reading = {}) {
    say(null);
    let { recipe } = stateFor(key);
    // Choices made for another way of reading may name columns that this one lacks.
    if (Object.entries(reading).some(([name, value]) => recipe.reading?.[name] !== value)) {
      recipe = { reading };
      save("localStorage", RECIPE + key, recipe);
    }
    set("state", { data: { key, recipe, opened: Date.now() } });
  }

  function closeUpload() {
    current = isUpload(current.key) ? NOTHING : current;
    undoable = [];
    clear("sessionStorage", RECIPE);
    window.ceda.forgetChoices();
    set("state", { data: { ...current, opened: Date.now() } });
  }

  function forget() {
    clear("localStorage", "ceda:");
    save("localStorage", REMOVED, Date.now());
    closeUpload();
  }

  window.addEventListener("storage", (event) => {
    if (event.key === REMOVED && event.newValue) closeUpload();
  });

  // A new tab starts from the one in which its link was pressed.
  const leadNewTabs = ({ target }) => target.closest?.("a") && save("localStorage", STATE, current);
  for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, leadNewTabs, true);

  const say = (text) => set("message", { children: text });
  const press = (cancel) => set("tab", { data: { id: tabId, pressed: Date.now(), cancel } });

  const earlierRecipes = () => undoable;
  const currentState = () => current;

  Object.assign((window.ceda ??= {}), { currentState, earlierRecipes, load, save });
  Object.assign(window.ceda, { forget, open, press, refuse, say, set, undo });
  Object.assign(((window.dash_clientside ??= {}).ceda ??= {}), { remember, restore });
})();
