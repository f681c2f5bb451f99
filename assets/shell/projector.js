// Projector mode, which lasts as long as the tab. assets/shell/projector.css does the enlarging.
(() => {
  const NAME = "ceda:projector";
  const root = document.documentElement;
  const isOn = () => root.hasAttribute("data-projector");

  function toggleProjector() {
    root.toggleAttribute("data-projector");
    window.ceda.save("sessionStorage", NAME, isOn());
    showProjector();
  }

  const showProjector = () => window.ceda.set("projector", { "aria-pressed": String(isOn()) });

  addEventListener(
    "ceda:state",
    () => {
      root.toggleAttribute("data-projector", window.ceda.load("sessionStorage", NAME) === true);
      if (isOn()) showProjector();
    },
    { once: true },
  );

  Object.assign((window.ceda ??= {}), { toggleProjector });
})();
