// The Risk landscape page.
(() => {
  const MOST_PERSPECTIVES = 6;

  // The perspectives used in this tab on this data set, the latest first.
  function explored(state) {
    const recipes = [state?.recipe ?? {}, ...window.ceda.earlierRecipes().toReversed()];
    const used = recipes.map((recipe) => JSON.stringify(recipe.perspective ?? []));
    const distinct = [...new Set(used)].map((names) => JSON.parse(names));
    return distinct.filter((names) => names.length).slice(0, MOST_PERSPECTIVES);
  }

  // The buttons that move the picture may be a long way below it.
  document.addEventListener("click", (event) => {
    if (event.target.closest("#landscape-show-patient")) {
      document.getElementById("landscape").scrollIntoView({ behavior: "smooth" });
    }
  });

  window.dash_clientside = { ...window.dash_clientside, landscape: { explored } };
})();
