// Shows the page that the address names, from what components/shell/router.py has sent.
(() => {
  const bare = (path) => path?.replace(/\/+$/, "");
  let shownPath = null;

  function route(path, standing, pages, before) {
    const { no_update: same } = window.dash_clientside;
    if (!path || !standing) return [same, same, same];
    const page = pages.find((each) => bare(each.path) === bare(path)) ?? pages.at(-1);
    const offered = pages.filter((p) => p.path && (p === page || standing.offered.includes(p.path)));
    const obstacle = standing.obstacles[page.path];
    const shown = {
      key: standing.key,
      path,
      title: page.title,
      offered: offered.map((each) => each.path),
      obstacle: obstacle?.text ?? null,
    };
    // The page stays, with its controls, and its live views follow the state by themselves.
    if (JSON.stringify(shown) === JSON.stringify(before)) return [same, same, same];
    const entries = offered.map((each) => each.entries[Number(each === page)]);
    return structuredClone([(obstacle ?? page).layout, entries, shown]);
  }

  function arrive(shown) {
    if (!shown) return;
    document.title = `${shown.title} · CEDA`;
    if (shownPath !== null && shownPath !== shown.path) {
      window.scrollTo(0, 0);
      window.ceda.say(null);
      if (shown.obstacle) window.ceda.set("doubt", { data: Date.now() }); // It may have passed.
      // What was pressed has gone with the old page, and a keyboard would start from the top again.
      const [page, focused] = [document.getElementById("page"), document.activeElement];
      if (focused === document.body || page.contains(focused)) page.focus({ preventScroll: true });
    }
    shownPath = shown.path;
  }

  Object.assign(((window.dash_clientside ??= {}).ceda ??= {}), { arrive, route });
})();
