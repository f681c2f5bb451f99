// The tab's state: a data key and a recipe, which only this script changes, under a revision that
// rises with every choice. It also keeps the undo history, and each file's recipe.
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
  let revision = 0;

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

  // A component's props, by its id or its element's. Dash throws for one that is not laid out.
  const propsOf = (id) =>
    attempt(() => window.dash_component_api.getLayout(id[0] === "{" ? JSON.parse(id) : id).props);

  // This tab's own recipe for a file comes before the one that any tab edited last.
  function stateFor(key) {
    const own = load("sessionStorage", RECIPE + key);
    return { key, recipe: own?.response ? own : (load("localStorage", RECIPE + key) ?? {}) };
  }

  function clear(area, prefix) {
    const names = attempt(() => Object.keys(window[area])) ?? [];
    for (const name of names) if (name.startsWith(prefix)) window[area].removeItem(name);
  }

  const revise = () => (revision += 1);

  // Every view renders again for a new revision, even of the same data and recipe.
  function enter({ key, recipe }, history) {
    [current, undoable] = [{ key, recipe }, history];
    const data = { ...current, revision: revise() };
    set("state", { data });
    set("undo", { disabled: !undoable.length });
    save("sessionStorage", STATE, current);
    save("sessionStorage", HISTORY, undoable);
    save("localStorage", STATE, current);
    if (isUpload(key)) save("sessionStorage", RECIPE + key, recipe);
    dispatchEvent(new CustomEvent("ceda:state", { detail: current }));
    return data;
  }

  async function restore() {
    const linked = await window.ceda.linkedState();
    const named = new URLSearchParams(location.search).get("file");
    if (named) window.ceda.clearAddress();
    const own = load("sessionStorage", STATE);
    const state = linked ?? (named ? stateFor(named) : (own ?? load("localStorage", STATE) ?? NOTHING));
    const history = (!named && !linked && load("sessionStorage", HISTORY)) || [];
    return [enter(state, history), { id: tabId, pressed: 0, cancel: false }];
  }

  const keepRecipe = () => isUpload(current.key) && save("localStorage", RECIPE + current.key, current.recipe);

  function adopt({ key, recipe, message = null }) {
    const [moved, edited] = [key !== current.key, JSON.stringify(recipe) !== JSON.stringify(current.recipe)];
    const history = edited ? [...undoable, current.recipe].slice(-UNDO_STEPS) : undoable;
    if (moved || edited) say(message);
    enter({ key, recipe }, moved ? [] : history);
    if (edited) keepRecipe();
  }

  // The controls go back to the choices that still hold.
  function refuse() {
    dispatchEvent(new Event("ceda:refused"));
    enter(current, undoable);
  }

  // What a callback proposes, as components/kit/live/state.py describes it.
  function consider(proposal) {
    if (proposal.recipe) return adopt(proposal);
    if (proposal.key !== current.key) return;
    if (proposal.refused) return refuse();
    const recipe = { ...current.recipe, ...proposal.fields };
    for (const [field, parts] of Object.entries(proposal.parts)) recipe[field] = { ...recipe[field], ...parts };
    adopt({ key: current.key, recipe });
  }

  function undo() {
    if (!undoable.length) return;
    say(null);
    enter({ key: current.key, recipe: undoable.at(-1) }, undoable.slice(0, -1));
    keepRecipe();
  }

  function open(key, reading = {}) {
    say(null);
    let { recipe } = stateFor(key);
    // Choices made for another way of reading may name columns that this one lacks.
    if (Object.entries(reading).some(([name, value]) => recipe.reading?.[name] !== value)) {
      recipe = { reading };
      save("localStorage", RECIPE + key, recipe);
    }
    adopt({ key, recipe });
  }

  function closeUpload() {
    clear("sessionStorage", RECIPE);
    window.ceda.forgetChoices();
    enter(isUpload(current.key) ? NOTHING : current, []);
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

  Object.assign((window.ceda ??= {}), { currentState, earlierRecipes, load, revise, revision: () => revision, save });
  Object.assign(window.ceda, { consider, forget, open, press, propsOf, refuse, say, set, undo });
  Object.assign(((window.dash_clientside ??= {}).ceda ??= {}), { restore });
})();
