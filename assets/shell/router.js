// Shows the page that the address names, from what components/shell/router.py has sent.
(() => {
  const bare = (path) => path?.replace(/\/+$/, "");
  const EVIDENCE = "#evidence=";
  let shownPath = null;

  function route(path, standing, all, before) {
    const { no_update: same } = window.dash_clientside;
    if (!path || !standing) return [same, same, same];
    const worded = (each) => (!standing.risks && each.withoutRisks?.path ? each.withoutRisks : each);
    const pages = all.map(worded);
    const page = pages.find((each) => bare(each.path) === bare(path)) ?? pages.at(-1);
    const offered = pages.filter((p) => p.path && (p === page || standing.offered.includes(p.path)));
    const obstacle = standing.obstacles[page.path];
    if (location.hash.startsWith(EVIDENCE)) openEvidence(page.path);
    const shown = {
      key: standing.key,
      path,
      title: page.title,
      risks: standing.risks,
      offered: offered.map((each) => each.path),
      obstacle: obstacle?.text ?? null,
    };
    // The page stays, with its controls, and its live views follow the state by themselves.
    const stays = JSON.stringify(shown) === JSON.stringify(before) && !window.ceda.wantsChoices(page.path);
    if (stays) return [same, same, same];
    const entries = offered.map((each) => each.entries[Number(each === page)]);
    const layout = window.ceda.recalledPage((obstacle ?? page).layout, standing.key, page.path);
    return [layout, structuredClone(entries), shown];
  }

  // A link to a finding's evidence opens its page without earlier choices, at the section and the
  // rows that it names.
  function openEvidence(path) {
    const { evidence: section, ...rows } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    const selected = Object.entries(rows).map(([grid, row]) => [grid, { row }]);
    window.ceda.clearAddress();
    window.ceda.wantChoices(path, { section, ...Object.fromEntries(selected) });
    window.ceda.follow(() => {
      const tabs = section && document.querySelector("#page .sections");
      if (tabs && tabs.getBoundingClientRect().top > innerHeight / 2) tabs.scrollIntoView();
      for (const [grid] of selected) document.getElementById(grid)?.scrollIntoView({ block: "center" });
    });
  }

  function arrive(shown) {
    if (!shown) return;
    document.documentElement.toggleAttribute("data-no-risks", !shown.risks);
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
