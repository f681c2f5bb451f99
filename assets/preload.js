// Plotly and AG Grid take about a second to load. That is spent while the first page is being read,
// on a small figure and table that are never attached to the page. The table also keeps AG Grid's
// style sheets in place, which would be parsed again for every page.
(() => {
  const { createElement: h, useEffect, useState } = window.React;
  const [TICK_MS, QUIET_MS] = [50, 600];
  const BUSY = "._dash-loading-callback, .upload.sending";
  const setProps = () => {};
  const nowhere = document.createElement("div");

  function Figure() {
    const data = ["scatter", "bar", "heatmap"].map((type) => ({ type, y: [1, 2], z: [[1], [2]] }));
    return h(window.dash_core_components.Graph, { figure: { data, layout: {} }, setProps });
  }

  function Table() {
    const columnDefs = [{ field: "a", filter: true, autoHeight: true, flex: 1 }];
    const dashGridOptions = { pagination: true, rowSelection: { mode: "singleRow" } };
    return h(window.dash_ag_grid.AgGrid, { columnDefs, dashGridOptions, rowData: [{ a: 1 }], setProps });
  }

  function Preload() {
    const [quiet, setQuiet] = useState(false);
    useEffect(() => {
      let busy = performance.now();
      const timer = setInterval(() => {
        const idle = document.querySelector("#page > *") && !document.querySelector(BUSY);
        if (!idle) busy = performance.now();
        if (performance.now() - busy < QUIET_MS) return;
        clearInterval(timer);
        setQuiet(true);
      }, TICK_MS);
      return () => clearInterval(timer);
    }, []);
    return quiet && window.ReactDOM.createPortal(h("div", null, h(Figure), h(Table)), nowhere);
  }

  Object.assign((window.ceda_core ??= {}), { Preload });
})();
