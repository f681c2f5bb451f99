// Walks through the stops that pages/findings/tour.py makes from a demo's results.
(() => {
  const USES_ARROWS = "input:not([readonly], [type=radio], [type=checkbox]), textarea, [role=slider]";
  let tour = null;
  let at = 0;
  const panel = () => document.getElementById("tour");
  const set = (id, props) => window.ceda.set(id, props);

  function spotlight(id) {
    const area = id && document.getElementById(id);
    const card = area?.closest(".card") ?? area?.querySelector(".card");
    document.querySelector(".spotlight")?.classList.remove("spotlight");
    card?.classList.add("spotlight");
    return card;
  }

  function show(position) {
    at = position;
    const { title, text, path, area, choices } = tour.stops[at];
    set("tour-place", { children: `${at + 1} of ${tour.stops.length}` });
    set("tour-title", { children: title });
    set("tour-text", { children: text });
    set("tour-back", { disabled: at === 0 });
    set("tour-next", { children: at + 1 < tour.stops.length ? "Next" : "Finish" });
    const link = document.querySelector(`#navigation a[href$="${path}"]`);
    const chooses = Object.keys(choices).length > 0;
    if (chooses) window.ceda.wantChoices(link.pathname, choices);
    if (location.pathname !== link.pathname) link.click();
    else if (chooses) set("doubt", { data: Date.now() });
    window.ceda.follow(() => {
      const card = spotlight(tour && area);
      if (!card) return;
      // A tall card gives up its heading, so that more of what the stop is about is in sight.
      (card.offsetHeight < 0.7 * innerHeight ? card : document.getElementById(area)).scrollIntoView();
      card.querySelector(".ag-row-selected")?.scrollIntoView({ block: "nearest" });
    });
  }

  function startTour(made) {
    if (!made) return;
    tour = made;
    panel().show();
    document.documentElement.toggleAttribute("data-touring", true);
    show(0);
    document.getElementById("tour-next").focus();
  }

  function endTour() {
    tour = null;
    spotlight(null);
    panel().close();
    document.documentElement.toggleAttribute("data-touring", false);
  }

  function turnTour(by) {
    if (at + by >= tour.stops.length) endTour();
    else if (at + by >= 0) show(at + by);
  }

  // The tour's numbers hold for its own data and recipe alone.
  addEventListener("ceda:state", ({ detail }) => {
    if (tour && JSON.stringify(detail) !== JSON.stringify(tour.state)) endTour();
  });

  // A presenter's clicker sends Page Down and Page Up, or arrows, which some controls use too.
  function onKey(event) {
    if (!tour || event.altKey || event.ctrlKey || event.metaKey) return;
    const within = (selector) => Boolean(event.target.closest?.(selector));
    const isOpen = within("[aria-modal], [role=menu], [data-expanded], .ag-popup");
    if (event.key === "Escape" && !isOpen) endTour();
    const by = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1 }[event.key];
    if (!by || (event.key.startsWith("Arrow") && (isOpen || within(USES_ARROWS)))) return;
    event.preventDefault();
    event.stopPropagation();
    turnTour(by);
  }

  document.addEventListener("keydown", onKey, true);

  Object.assign((window.ceda ??= {}), { endTour, turnTour });
  Object.assign(((window.dash_clientside ??= {}).ceda ??= {}), { startTour });
})();
