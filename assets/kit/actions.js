// Buttons that need no callback name one of these actions in `data-action`.
(() => {
  const askToRemove = (opened) => window.ceda.set("remove-dialog", { opened });

  const REMOVAL_MS = 30_000;
  const NO_FILE =
    "The server found no file from this browser, so it deleted none. A file that has gone unused " +
    "for long is deleted already; one sent before the cookies were cleared stays until then. " +
    "Your saved choices are cleared.";

  // Only the server's own count confirms a removal: a proxy's sign-in page is a 200 too.
  async function remove() {
    const request = { method: "POST", signal: AbortSignal.timeout(REMOVAL_MS) };
    const answer = await fetch(window.ceda.address("/api/remove"), request).catch(() => null);
    const { removed, error } = (await answer?.json().catch(() => null)) ?? {};
    askToRemove(false);
    if (!answer?.ok || !Number.isInteger(removed)) {
      const cause = error ?? "Your files may still be on the server.";
      return window.ceda.say(`The removal is not confirmed. ${cause} Try again.`);
    }
    window.ceda.forget();
    const files = removed === 1 ? "Your file, its" : `Your ${removed} files, their`;
    window.ceda.say(removed ? `${files} results and your saved choices were removed.` : NO_FILE);
  }

  async function saveFigure(button, format) {
    window.ceda.drawEverything();
    const figure = button.closest("figure");
    await window.ceda.until(() => !figure.isConnected || figure.querySelector(".main-svg"), 0);
    if (figure.isConnected) await window.ceda.saveFigure(button, format);
  }

  const actions = {
    "ask-to-remove": () => askToRemove(true),
    cancel: () => window.ceda.press(true),
    "copy-link": () => window.ceda.copyLink(),
    dismiss: () => window.ceda.say(null),
    "end-tour": () => window.ceda.endTour(),
    glossary: () => window.ceda.set("glossary", { opened: true }),
    keep: () => askToRemove(false),
    open: (button) => window.ceda.open(button.dataset.key),
    png: (button) => saveFigure(button, "png"),
    projector: () => window.ceda.toggleProjector(),
    remove,
    retry: () => window.ceda.press(false),
    skip: () => document.getElementById("page").focus(),
    svg: (button) => saveFigure(button, "svg"),
    "tour-back": () => window.ceda.turnTour(-1),
    "tour-next": () => window.ceda.turnTour(1),
    undo: () => window.ceda.undo(),
  };

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    if (button) actions[button.dataset.action](button);
  });

  // AG Grid selects a row on Space. People expect Enter to do the same.
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches(".selectable .ag-cell")) event.target.click();
  });
})();
