// Plotly takes a second to load, and any library is slow the first time that it draws. That time is
// spent while the first page is being read, on the unseen sample of components/shell/preload.py. An empty
// table also keeps AG Grid's style sheets in the page, or each page would parse them again.
(() => {
  const { createElement: h, Fragment, useEffect, useState } = window.React;
  const { createPortal } = window.ReactDOM;
  const nowhere = document.createElement("div");
  const [TICK_MS, QUIET_MS] = [50, 600];
  const BUSY = "._dash-loading-callback, .upload.sending";

  // Nothing that searches the page finds what is in a closed shadow root.
  function hiddenPlace() {
    const host = Object.assign(document.createElement("div"), { className: "preload", inert: true });
    return document.body.appendChild(host).attachShadow({ mode: "closed" });
  }

  function Preload({ children }) {
    const [place, setPlace] = useState(null);
    useEffect(() => {
      let busy = performance.now();
      const timer = setInterval(() => {
        const idle = document.querySelector("#page > *") && !document.querySelector(BUSY);
        if (!idle) busy = performance.now();
        if (performance.now() - busy < QUIET_MS) return;
        clearInterval(timer);
        setPlace(hiddenPlace());
      }, TICK_MS);
      return () => clearInterval(timer);
    }, []);
    const styles = h(window.dash_ag_grid.AgGrid, { setProps: () => {} });
    return place && h(Fragment, null, createPortal(children, place), createPortal(styles, nowhere));
  }

  Object.assign((window.ceda_core ??= {}), { Preload });
})();
