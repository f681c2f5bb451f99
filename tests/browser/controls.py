"""Finding every control in a part of the screen, and changing each as a user would."""

import json

_SHOWN = """(scope) => {
  const all = (part, root) => [...root.querySelectorAll(part)];
  const texts = (part, root) => all(part, root).map((each) => each.textContent);
  const typed = (root) => root.querySelector("input").value;
  const ticked = (root) => root.querySelector("input").checked;
  const marked = (root) => root.querySelector(":checked")?.value ?? null;
  const pills = (root) => texts(".mantine-Pill-label", root);
  const followed = ceda.propsOf("control-roles").data.followed;
  const kinds = {
    Checkbox: ticked, Switch: ticked, MultiSelect: pills, TagsInput: pills,
    NumberInput: typed, Select: typed, TextInput: typed,
    RadioGroup: marked, SegmentedControl: marked,
    Pagination: (root) => texts("[data-active]", root),
    Slider: (root) => root.querySelector("[role=slider]").ariaValueNow,
    Tabs: (root) => texts("[role=tab][data-active]", root),
    grid: (root) => [
      texts("[aria-sort=ascending] .ag-header-cell-text", root),
      followed.includes(root.id) ? texts(".ag-row-selected .ag-cell:first-child", root) : null,
    ],
  };
  // Mantine puts a group's id on no element, so it is read from React.
  function groupId(root) {
    let fiber = root[Object.keys(root).find((key) => key.startsWith("__reactFiber"))];
    const isPart = root.closest(".mantine-CheckboxGroup-root");
    const owns = (props) => props?.setProps && (props.id || !isPart);
    while (!owns(fiber.memoizedProps)) fiber = fiber.return;
    return fiber.memoizedProps.id;
  }
  const part = (kind) => (kind === "grid" ? ".grid" : `.mantine-${kind}-root:not(.sections)`);
  const known = Object.keys(kinds).map(part).join();
  const place = all(scope, document).find((each) => each.checkVisibility());
  for (const folded of all("details", place)) folded.open = true;
  const fields = "input:not([type=hidden], [type=file]), select, textarea, [role=slider]";
  const strays = all(fields, place).filter((each) => !each.closest(known));
  if (strays.length) throw new Error(`A control of an unknown kind: ${strays[0].outerHTML}`);
  return Object.fromEntries(all(known, place).map((root) => {
    const kind = Object.keys(kinds).find((each) => root.matches(part(each)));
    const named = [root, ...all("[id]", root)].find(({ id }) => id && ceda.propsOf(id));
    const id = named?.id ?? groupId(root);
    if (!id) throw new Error(`Without an id, this cannot be kept: ${root.textContent}`);
    (named ?? root).dataset.control = id;
    return [id, { kind, value: kinds[kind](root), enabled: !named?.disabled }];
  }));
}"""

_WORDS = """(scope) => [...document.querySelectorAll(`${scope} .live :is(p, h3, strong, .tile)`)]
  .map((each) => each.textContent)"""


def shown(ceda, scope):
    """By id, the `kind` and `value` of each control, and whether it is `enabled`."""
    return ceda.page.evaluate(_SHOWN, scope)


def words(ceda, scope):
    """What the views say, which follows the controls."""
    return ceda.page.evaluate(_WORDS, scope)


def matches(id, pattern):
    """Whether an id is this one, or has the parts of this JSON pattern that are no wildcard."""
    if not (id.startswith("{") and pattern.startswith("{")):
        return id == pattern
    parts = json.loads(id)
    return all(
        key in parts and (isinstance(part, list) or parts[key] == part)
        for key, part in json.loads(pattern).items()
    )


def change(ceda, id, kind, given=None):
    """Give a control the `given` text or entry, or else another value. False if it has none."""
    page, control = ceda.page, ceda.page.locator(f"[data-control={json.dumps(id)}]")
    if kind in ("Select", "MultiSelect"):
        return _choose(ceda, control, given)
    if kind in ("Checkbox", "Switch"):
        control.press("Space")
    elif kind == "Slider":
        control.get_by_role("slider").press("ArrowRight")
    elif kind in ("RadioGroup", "SegmentedControl") and given:
        control.get_by_text(given, exact=True).click()
    elif kind == "RadioGroup":
        control.get_by_role("radio", checked=False).first.check()
    elif kind in ("SegmentedControl", "Pagination", "Tabs"):
        control.locator(":is(label, button):not([data-active])").first.click()
    elif kind == "grid":
        control.locator(".ag-header-cell").first.press("Enter")
        followed = page.evaluate("ceda.propsOf('control-roles').data.followed")
        others = control.locator(".ag-row:not(.ag-row-selected) .ag-cell:first-child")
        if id in followed and others.count():
            ceda.settle()
            others.last.click()
    else:
        old = control.input_value()
        control.fill(given or (f"{float(old or 0) + 1:g}" if kind == "NumberInput" else f"{old}1"))
        control.press("Enter")
    return True


def close_list(ceda):
    if (entries := ceda.page.get_by_role("listbox")).count():
        ceda.page.keyboard.press("Escape")
        entries.wait_for(state="hidden")


def _choose(ceda, control, given):
    entries = ceda.page.get_by_role("listbox")
    close_list(ceda)  # A dialog opens with the list of its first field.
    control.press("ArrowDown")
    entries.wait_for()
    others = entries.locator("[role=option]:not([data-checked], [data-combobox-disabled])")
    if given:
        others = others.get_by_text(given, exact=True)
    if offers := bool(given) or others.count() > 0:
        others.first.click()
    ceda.settle()
    close_list(ceda)
    return offers
