// Draws the plain HTML that components/kit/live/markup.py sends as data. React keeps its text as text.
(() => {
  const h = window.React.createElement;

  function drawTree(node, children = []) {
    if (!Array.isArray(node)) return node?.child === undefined ? node : children[node.child];
    const [tag, attributes, ...content] = node;
    const kind = "data-room" in attributes ? window.ceda.DrawnLater : tag;
    return h(kind, attributes, ...content.map((part) => drawTree(part, children)));
  }

  const Markup = ({ tree, children }) => drawTree(tree, [children].flat());

  Object.assign((window.ceda ??= {}), { drawTree });
  Object.assign((window.ceda_core ??= {}), { Markup });
})();
