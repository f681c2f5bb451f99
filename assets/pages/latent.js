// Copies a formula. Over plain HTTP a browser has no `navigator.clipboard`, but copies a selection.
addEventListener("click", async ({ target }) => {
  const formula = target.closest?.(".latent-copy")?.previousElementSibling;
  if (!formula) return;
  getSelection().selectAllChildren(formula);
  const copied = await navigator.clipboard?.writeText(formula.textContent).then(
    () => true,
    () => false,
  );
  const done = copied || document.execCommand("copy");
  window.ceda.say(done ? "Formula copied." : "The formula is selected. Copy it with your keyboard.");
});
