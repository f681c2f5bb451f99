// How the header bar's pickers draw an entry: its label, and a detail such as its patients.
window.dashMantineFunctions = {
  ...window.dashMantineFunctions,
  pickerOption({ option, checked }) {
    const h = window.React.createElement;
    return h(
      "span",
      { className: checked ? "option chosen" : "option" },
      h("span", { className: "option-label" }, option.listed ?? option.label),
      h("span", { className: "option-detail" }, option.detail),
    );
  },
};
