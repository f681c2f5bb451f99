// A page's own choices (section, controls, selected row), read off the screen and put back.
(() => {
  const TICK_MS = 80;
  const QUIET_TICKS = 8;
  const TRIES = 6;
  const BUSY = "._dash-loading-callback, .working, .table:not(:has(.ag-header-cell))";
  const laidOut = (id) => window.dash_component_api.getLayout(id);

  const control = (name) => ({
    read: (id) => laidOut(id).props[name] ?? null,
    write: (id, value) => window.ceda.set(id, { [name]: value }),
  });

  function gridApi(id) {
    try {
      return window.dash_ag_grid.getApi(id);
    } catch {
      return undefined; // It is still being drawn.
    }
  }

  const grid = {
    read(id) {
      const api = gridApi(id);
      if (!api || api.isDestroyed()) return undefined;
      const sorted = api.getColumnState().filter(({ sort }) => sort);
      return {
        row: laidOut(id).props.selectedRows?.[0]?.key ?? null,
        sort: sorted.map(({ colId, sort, sortIndex }) => ({ colId, sort, sortIndex })),
        filter: api.getFilterModel(),
        page: api.paginationGetCurrentPage(),
      };
    },
    // Without a `page`, the grid turns to the row.
    write(id, { row, sort, filter, page }) {
      const api = gridApi(id);
      if (sort) api.applyColumnState({ state: sort, defaultState: { sort: null } });
      if (filter) api.setFilterModel(filter);
      const node = row && api.getRowNode(row);
      if (node) window.ceda.set(id, { selectedRows: [node.data] });
      const own = Math.floor((node?.rowIndex ?? 0) / api.paginationGetPageSize());
      api.paginationGoToPage(page ?? own);
    },
  };

  // Values typed for a new patient may be a real person's, so only a demo patient's ID counts.
  const patient = { ...control("data"), read: (id) => pickId(laidOut(id).props.data) };
  const pickId = (who) => (who?.id ? { id: who.id } : null);

  const value = control("value");
  const BY_TYPE = {
    AgGrid: grid,
    Checkbox: control("checked"),
    MultiSelect: value,
    Pagination: value,
    SegmentedControl: value,
    Select: value,
    Slider: value,
    Switch: control("checked"),
    Tabs: value,
    TagsInput: value,
  };
  const BY_ID = new Map([
    ["data-search", value],
    ["landscape-focus", control("data")],
    ["landscape-who", patient],
  ]);

  // The page's controls in order. Forms, whose ids are not plain names, are left out.
  function* controls(node = laidOut("page")) {
    if (Array.isArray(node)) for (const child of node) yield* controls(child ?? null);
    if (!node?.props) return;
    const { id, children = null } = node.props;
    const kind = typeof id === "string" && (BY_ID.get(id) ?? BY_TYPE[node.type]);
    if (kind) yield [id, kind];
    yield* controls(children);
  }

  const readChoices = () => Object.fromEntries([...controls()].map(([id, k]) => [id, k.read(id)]));

  function holds(kind, now, wanted) {
    const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
    if (kind !== grid) return same(now, wanted);
    return Object.entries(wanted ?? {}).every(([name, part]) => same(now[name], part));
  }

  let timer;
  const stop = () => {
    clearInterval(timer);
    delete document.documentElement.dataset.restoring;
  };

  // One choice often brings the next control onto the page, so this goes on until all is quiet.
  // `moved` is called whenever the page may have grown.
  function restoreChoices(choices, moved = () => {}) {
    stop();
    document.documentElement.dataset.restoring = "";
    const tries = new Map();
    let quiet = 0;
    timer = setInterval(() => {
      if (!document.querySelector("#page > *")) return;
      window.ceda.drawEverything();
      quiet = document.querySelector(BUSY) ? 0 : quiet + 1;
      for (const [id, kind] of controls()) {
        const now = Object.hasOwn(choices, id) ? kind.read(id) : undefined;
        const tried = tries.get(id) ?? 0;
        if (now === undefined || tried >= TRIES || holds(kind, now, choices[id])) continue;
        // A view that is still being drawn may undo a choice, which is no failed try.
        if (quiet) tries.set(id, tried + 1);
        kind.write(id, choices[id]);
        quiet = 0;
      }
      moved();
      if (quiet >= QUIET_TICKS) stop();
    }, TICK_MS);
  }

  for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, stop, true);

  Object.assign((window.ceda ??= {}), { readChoices, restoreChoices });
})();
