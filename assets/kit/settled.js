// Waiting for the page, and the one signal that it has settled: no choice, callback, job, upload,
// press or drawing is under way.
(() => {
  const CONTROLS = "[role=option], .live :is(input, textarea, .mantine-Pill-remove, .mantine-Slider-root, .ag-row)";
  const BUSY = ".working, .upload.sending, [data-pressing], [data-fitting], .dash-graph--pending";
  // Mantine, AG Grid and Plotly take a few frames to pass a change on, and do not say when they have.
  const [FEW_FRAMES, SETTLED_FRAMES] = [3, 8];
  const HIDDEN_FRAME_MS = 100;
  const root = document.documentElement;

  const sleepers = new Set();
  let choices = 0; // Those that a control has not handed to Dash yet.
  let following = null;

  const stir = () => sleepers.forEach((wake) => wake());
  const frame = () =>
    new Promise((resolve) => {
      requestAnimationFrame(resolve);
      setTimeout(resolve, HIDDEN_FRAME_MS);
    });

  // The next change in the document or in Dash's store, or the next `stir`.
  function change() {
    return new Promise((resolve) => {
      const [observer, leave] = [new MutationObserver(wake), window.dash_stores?.[0]?.subscribe(wake)];
      function wake() {
        observer.disconnect();
        leave?.();
        sleepers.delete(wake);
        resolve();
      }
      observer.observe(root, { attributes: true, childList: true, subtree: true });
      sleepers.add(wake);
    });
  }

  // Resolves once `holds()` has been true for so many frames. While it is false, nothing runs.
  async function until(holds, frames = FEW_FRAMES) {
    for (let calm = 0; ; await frame()) {
      calm = holds() ? calm + 1 : 0;
      if (calm > frames) return;
      if (!calm) await change();
    }
  }

  // Touching a control that a view has drawn starts a new revision of the tab.
  async function noteChoice({ type, target }) {
    const drawn = target.closest?.(CONTROLS);
    if (drawn) window.ceda.revise();
    else if (!target.closest?.("input")) return;
    choices += 1;
    const pause = type === "input" && window.ceda.propsOf(target.id)?.debounce;
    if (typeof pause === "number") await new Promise((resolve) => setTimeout(resolve, pause));
    await until(() => true);
    choices -= 1;
    stir();
  }

  for (const kind of ["click", "keydown", "input", "focusout"]) addEventListener(kind, noteChoice, true);

  const choosing = () => choices > 0;
  const lacks = (part, drawn) =>
    [...document.querySelectorAll(part)].some((each) => !each.querySelector(drawn));

  const isBusy = () =>
    !document.querySelector("#summary") ||
    !document.querySelector("#page > *") ||
    choosing() ||
    window.ceda.asking() ||
    Boolean(document.querySelector(BUSY)) ||
    lacks(".figure", ".main-svg, .undrawn") ||
    lacks(".table", ".ag-header-cell, .undrawn");

  // With `everything`, what is out of sight is drawn too. `goOn` is asked at each change, and may
  // end the wait.
  async function settled({ everything = false, frames = SETTLED_FRAMES, goOn = () => true } = {}) {
    await until(() => {
      if (!goOn()) return true;
      const undrawn = everything && document.querySelector(".undrawn");
      if (undrawn) window.ceda.drawEverything();
      return !undrawn && !isBusy();
    }, frames);
    return true;
  }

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

  Object.assign((window.ceda ??= {}), { choosing, follow, settled, stir, until });
})();
