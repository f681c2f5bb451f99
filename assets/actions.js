// Buttons that need no callback name one of these actions in `data-action`.
(() => {
  const askToRemove = (opened) => window.ceda.set("remove-dialog", { opened });

  async function remove() {
    const address = window.ceda.address("/api/remove");
    const answer = await fetch(address, { method: "POST" }).catch(() => null);
    askToRemove(false);
    if (!answer?.ok) return window.ceda.say("The server did not confirm the removal. Try again.");
    window.ceda.forget();
    window.ceda.say("Your files, their results and your saved choices were removed.");
  }

  async function saveFigure(button, format) {
    window.ceda.drawEverything();
    const figure = button.closest("figure");
    while (figure.isConnected && !figure.querySelector(".main-svg")) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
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
