// Each table's columns and last choices, for another sheet or a later export to come back to.
(() => {
  const TABLES = "ceda:tables";
  const RECIPE = "ceda:recipe:";
  const MOST = 20;

  let open = null; // The server's description of the open table.
  let handed = null; // The state for which the server was last given the tables.

  const tables = () => window.ceda.load("localStorage", TABLES) ?? [];
  // An absent part of a reading and a null one are the same.
  const place = (key, reading) =>
    JSON.stringify([key, Object.entries(reading ?? {}).filter(([, value]) => value !== null).sort()]);

  function keep({ key, recipe }) {
    if (!open || place(open.key, open.reading) !== place(key, recipe.reading)) return;
    const { name, sheet, columns } = open;
    const others = tables().filter((table) => table.key !== key || table.sheet !== sheet);
    const latest = [{ key, name, sheet, columns, recipe }, ...others];
    window.ceda.save("localStorage", TABLES, latest.slice(0, MOST));
  }

  // Recipes that were stored without their table's columns.
  function bareRecipes(known) {
    try {
      const keys = Object.keys(localStorage).filter((name) => name.startsWith(RECIPE));
      return keys
        .map((name) => ({ key: name.slice(RECIPE.length), recipe: window.ceda.load("localStorage", name) }))
        .filter(({ key }) => !known.some((table) => table.key === key))
        .slice(0, MOST);
    } catch {
      return [];
    }
  }

  window.addEventListener("ceda:state", ({ detail: state }) => {
    const isUpload = state.key !== null && !state.key.startsWith("demo:");
    if (!isUpload) open = null;
    keep(state);
    const fresh = !state.recipe.response;
    const now = isUpload ? place(state.key, state.recipe.reading) + fresh : null;
    if (now === handed) return;
    handed = now;
    const known = isUpload ? tables() : [];
    const own = known.filter((table) => table.key === state.key);
    const given = isUpload && fresh ? [...known, ...bareRecipes(known)] : own;
    window.ceda.set("earlier", { data: { tables: given, at: Date.now() } });
  });

  function knowTable(table) {
    open = table;
    if (!table) handed = null; // A file that has gone may be uploaded again.
    keep(window.ceda.currentState());
  }

  Object.assign(((window.dash_clientside ??= {}).ceda ??= {}), { knowTable });
})();
