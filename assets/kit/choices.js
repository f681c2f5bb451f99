// This tab's choices on each page of each data set: sections, controls and tables. They are read off
// the page before any part of it is replaced, and written into each new part before it is drawn.
(() => {
  const CHOICES = "ceda:choices";
  const MOST_DATA_SETS = 12;
  const VALUE = /^(Autocomplete|(Checkbox|Chip|Radio)Group|(Multi)?Select|(Number|Tags|Text)Input|Pagination|(Range)?Slider|SegmentedControl|Tabs|Textarea)$/;
  const OTHERS = { AgGrid: "selectedRows", Checkbox: "checked", Kept: "data", Switch: "checked" };

  let stored; // By data key, path and id.
  let unstored = {}; // The same for what may be a patient's, which lasts until the next load.
  let place = { key: null, path: null };
  let wanted = null; // The choices that a link or the tour has for a page.

  const laidOut = (id) => window.dash_component_api.getLayout(id);
  const nameOf = ({ props }) => window.dash_component_api.stringifyId(props.id);
  const propOf = ({ type }) => (VALUE.test(type) ? "value" : OTHERS[type]);
  const same = (a, b) => JSON.stringify(a ?? null) === JSON.stringify(b ?? null);
  const isDemo = (key) => Boolean(key?.startsWith("demo:"));
  const roles = () => laidOut("control-roles").props.data;
  const isFollowed = ({ props }) => roles().followed.includes(props.id);
  const isPrivate = ({ props }) =>
    typeof props.id !== "string" || props.private || props.autoComplete === "off";

  const everyStored = () => (stored ??= window.ceda.load("sessionStorage", CHOICES) ?? {});
  const here = (all) => ((all[place.key] ??= {})[place.path] ??= {});

  function matches(id, pattern) {
    if (typeof id === "string" || typeof pattern === "string") return id === pattern;
    return Object.entries(pattern).every(([key, part]) => key in id && (part ?? id[key]) === id[key]);
  }

  function* components(node) {
    if (Array.isArray(node)) for (const child of node) yield* components(child);
    if (!node?.props) return;
    yield node;
    yield* components(node.props.children);
  }

  const showsRecipe = ({ props }) => roles().recipe.some((pattern) => matches(props.id, pattern));
  const controls = (tree) =>
    [...components(tree)].filter(
      (node) => node.props.id && propOf(node) && (node.type === "AgGrid" || !showsRecipe(node)),
    );

  function arrangement(id) {
    let api;
    try {
      api = window.dash_ag_grid.getApi(id);
    } catch {
      return null; // It is not drawn yet.
    }
    if (!api || api.isDestroyed()) return null;
    const sorted = api.getColumnState().filter(({ sort }) => sort);
    sorted.sort((a, b) => a.sortIndex - b.sortIndex);
    return {
      sort: sorted.map(({ colId, sort }) => ({ colId, sort })),
      filter: api.getFilterModel(),
      page: api.paginationGetCurrentPage(),
    };
  }

  // A row is a choice only if a view follows it. Any other table may list patients, and its filter
  // may then hold an ID.
  function readGrid(node, kept, secret) {
    const [name, row] = [nameOf(node), node.props.selectedRows?.[0]?.key];
    const now = { ...kept[name], ...arrangement(node.props.id) };
    if (row && row !== node.drawn && isFollowed(node)) now.row = node.drawn = row;
    if (now.filter && !isFollowed(node) && !isDemo(place.key)) {
      secret[name] = { filter: now.filter };
      delete now.filter;
    }
    kept[name] = now;
  }

  // A value is a choice once it differs from the one that its control was `drawn` with.
  function read() {
    if (!place.path) return;
    const [kept, secret] = [here(everyStored()), here(unstored)];
    for (const node of controls(laidOut("page"))) {
      const value = node.props[propOf(node)] ?? null;
      if (node.type === "AgGrid") readGrid(node, kept, secret);
      else if ("drawn" in node && !same(value, node.drawn)) {
        const into = isPrivate(node) ? secret : kept;
        into[nameOf(node)] = node.drawn = value;
        into[`${nameOf(node)} about`] = node.props["data-about"];
      }
    }
  }

  function store() {
    const { [place.key]: latest, ...others } = everyStored();
    const all = [...Object.entries(others), [place.key, latest ?? {}]];
    stored = Object.fromEntries(all.slice(-MOST_DATA_SETS));
    window.ceda.save("sessionStorage", CHOICES, stored);
  }

  function isOffered(node, value) {
    const { data, total } = node.props;
    if (node.type === "Tabs") {
      return [...components(node)].some((tab) => tab.type === "TabsTab" && tab.props.value === value);
    }
    if (node.type === "Pagination") return value <= total;
    if (!data || !/Select|Segmented/.test(node.type)) return true;
    if (value === null) return Boolean(node.props.clearable);
    const options = data.flatMap((entry) => entry.items ?? entry).filter((entry) => !entry.disabled);
    return [value].flat().every((each) => options.some((entry) => (entry.value ?? entry) === each));
  }

  // Without a `page`, the table turns to the row.
  function writeGrid(node, { row, sort, filter, page } = {}) {
    const { props } = node;
    const at = row && isFollowed(node) ? props.rowData.findIndex(({ key }) => key === row) : -1;
    if (at >= 0) props.selectedRows = [props.rowData[at]];
    node.drawn = props.selectedRows?.[0]?.key;
    page ??= Math.floor(Math.max(at, 0) / props.dashGridOptions.paginationPageSize);
    if (!page && !sort?.length && !Object.keys(filter ?? {}).length) return;
    props.dashGridOptions.initialState = {
      sort: { sortModel: sort ?? [] },
      filter: { filterModel: filter ?? {} },
      pagination: { page },
    };
  }

  function write(tree) {
    const [kept, secret] = [here(everyStored()), here(unstored)];
    const choices = { ...kept, ...secret };
    for (const node of controls(tree)) {
      const [name, prop, subject] = [nameOf(node), propOf(node), node.props["data-about"]];
      if (node.type === "AgGrid") {
        writeGrid(node, { ...kept[name], ...secret[name] });
        continue;
      }
      const { [name]: value = node.type === "Tabs" ? choices.section : undefined } = choices;
      const applies = value !== undefined && (choices[`${name} about`] ?? subject) === subject;
      if (applies && isOffered(node, value)) node.props[prop] = structuredClone(value);
      node.drawn = node.props[prop] ?? null;
      // Mantine drops a value that is not in its list, and `offer_features` sends that list later.
      if (node.type.endsWith("Select") && node.drawn) node.props.data ??= [node.drawn].flat();
    }
    return tree;
  }

  // A copy of a part of the page's layout, with the choices in place.
  function recalled(part) {
    read();
    return write(structuredClone(part));
  }

  // The same for a whole page. Choices that are `wanted` for it replace all earlier ones.
  function recalledPage(layout, key, path) {
    read();
    store();
    place = { key, path };
    if (wantsChoices(path)) {
      (everyStored()[key] ??= {})[path] = structuredClone(wanted.choices);
      delete unstored[key]?.[path];
      wanted = null;
    }
    return write(structuredClone(layout));
  }

  function recallInAnswer({ inputs }, answer) {
    const parts = Object.values(answer ?? {}).map((props) => props?.children);
    const drawn = controls(parts);
    if (!drawn.length) return;
    read();
    const before = drawn.map((node) => node.props[propOf(node)]);
    write(parts);
    // Dash does not call a view again for a control that the view itself has drawn.
    drawn.forEach((node, at) => {
      const [{ id }, prop] = [node.props, propOf(node)];
      const value = node.props[prop];
      if (same(value, before[at]) || !inputs.some((input) => input.id === id)) return;
      if (inputs.some((input) => input.id === id && same(input.value, value))) return;
      setTimeout(() => window.ceda.propsOf(id) && window.ceda.set(id, { [prop]: value }));
    });
  }

  // Has the page at `path` laid out afresh, with these choices alone, when it is next shown.
  function wantChoices(path, choices) {
    wanted = { path, choices };
  }

  function readChoices() {
    read();
    return here(everyStored());
  }

  function forgetChoices() {
    const demos = (all) => Object.fromEntries(Object.entries(all).filter(([key]) => isDemo(key)));
    [stored, unstored] = [demos(everyStored()), {}];
    if (!isDemo(place.key)) place = { key: null, path: null };
    store();
  }

  function leave() {
    read();
    store();
  }

  addEventListener("pagehide", leave);
  document.addEventListener("visibilitychange", leave);

  const wantsChoices = (path) => wanted?.path === path;
  Object.assign((window.ceda ??= {}), { recalled, recalledPage, recallInAnswer, readChoices });
  Object.assign(window.ceda, { forgetChoices, isDemo, wantChoices, wantsChoices });
  Object.assign((window.ceda_core ??= {}), { Kept: () => null });
})();
