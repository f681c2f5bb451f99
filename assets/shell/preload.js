// Plotly takes a second to load, and any library is slow the first time that it draws. That time is
// spent while the first page is being read, on the unseen sample of components/shell/preload.py. An empty
// table also keeps AG Grid's style sheets in the page, or each page would parse them again.
(() => {
  const { createElement: h, Fragment, useEffect, useState } = window.React;
  const { createPortal } = window.ReactDOM;
  const nowhere = document.createElement("div");
  const QUIET_FRAMES = 36;

  // Nothing that searches the page finds what is in a closed shadow root.
  function hiddenPlace() {
    const host = Object.assign(document.createElement("div"), { className: "preload", inert: true });
    return document.body.appendChild(host).attachShadow({ mode: "closed" });
  }

  function Preload({ children }) {
    const [place, setPlace] = useState(null);
    const [styles, setStyles] = useState(null);
    useEffect(() => {
      window.ceda.settled().then(() => setStyles(h(window.dash_ag_grid.AgGrid, { setProps: () => {} })));
      window.ceda.settled({ frames: QUIET_FRAMES }).then(() => setPlace(hiddenPlace()));
    }, []);
    return h(Fragment, null, place && createPortal(children, place), createPortal(styles, nowhere));
  }

  Object.assign((window.ceda_core ??= {}), { Preload });
})();
