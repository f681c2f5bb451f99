// A link to a finding's evidence ends in #section. This opens that tab once its page is drawn.
(() => {
  const PATIENCE_MS = 8000;
  let stop = () => {};

  function follow(title) {
    const page = document.getElementById("page");
    const show = () => {
      window.ceda.drawEverything();
      const tabs = [...page.querySelectorAll(".sections [role=tab]")];
      const tab = tabs.find((each) => each.textContent === title);
      if (tab?.getAttribute("aria-selected") === "false") tab.click();
      // What stands above the tabs may still be growing, so they are kept in view.
      if (tab?.getBoundingClientRect().top > innerHeight / 2) tab.scrollIntoView();
    };
    const watcher = new MutationObserver(show);
    watcher.observe(page, { childList: true, subtree: true });
    const timer = setTimeout(() => watcher.disconnect(), PATIENCE_MS);
    stop = () => [watcher.disconnect(), clearTimeout(timer)];
  }

  for (const kind of ["pointerdown", "keydown", "wheel"]) addEventListener(kind, () => stop());
  document.addEventListener("click", (event) => {
    const section = event.target.closest("a.evidence")?.hash.slice(1);
    if (section) follow(decodeURIComponent(section));
  });
})();
