// Writes a state such as "held" into the cells of the formgrader's lists that have no number.
for (const View of Object.keys(window).filter((name) => name.endsWith("UI")).map((name) => window[name])) {
  const render = View.prototype.render;
  View.prototype.render = function () {
    const result = render.apply(this, arguments);
    for (const [selector, text] of Object.entries(this.model.get("makemore_labels") ?? {})) {
      this.$el.find(selector).text(text).attr({ "data-order": -1, "data-search": text });
    }
    return result;
  };
}
