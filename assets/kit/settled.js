// The one signal that the page has settled: no callback, job, upload, press or drawing is under way.
(() => {
  const TICK_MS = 20;
  const QUIET_TICKS = 8; // One callback starts the next after a short gap.
  const BUSY = "._dash-loading-callback, .working, .upload.sending, [data-pressing], [data-fitting], .dash-graph--pending";
  const root = document.documentElement;
  const lacks = (part, drawn) =>
    [...document.querySelectorAll(part)].some((each) => !each.querySelector(drawn));

  const isBusy = () =>
    !document.querySelector("#summary") ||
    !document.querySelector("#page > *") ||
    Boolean(document.querySelector(BUSY)) ||
    lacks(".figure", ".main-svg, .undrawn") ||
    lacks(".table", ".ag-header-cell, .undrawn");

  // With `everything`, what is out of sight is drawn too. `goOn` is asked at each look, and the
  // answer is false if it ended the wait.
  async function settled({ everything = false, goOn = () => true } = {}) {
    for (let quiet = 0; goOn(); await new Promise((resolve) => setTimeout(resolve, TICK_MS))) {
      const undrawn = everything && document.querySelector(".undrawn");
      if (undrawn) window.ceda.drawEverything();
      quiet = undrawn || isBusy() ? 0 : quiet + 1;
      if (quiet === QUIET_TICKS) return true;
    }
    return false;
  }

  let following = null;

  // Calls `aim` while the page grows, until it has settled or the reader takes over.
  async function follow(aim) {
    following = aim;
    root.toggleAttribute("data-restoring", true);
    await settled({ everything: true, goOn: () => following === aim && (aim(), true) });
    if (following === aim) stopFollowing();
  }

  function stopFollowing() {
    following = null;
    root.toggleAttribute("data-restoring", false);
  }

  for (const kind of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(kind, stopFollowing, { capture: true, passive: true });
  }

  Object.assign((window.ceda ??= {}), { follow, settled });
})();
