// Marks each box whose content scrolls sideways, so that the style sheet can say so.
addEventListener("load", () => {
  // A cell may show several figures, and each needs a box and a hint of its own.
  for (const image of document.querySelectorAll("div.cell_output > img")) {
    const box = Object.assign(document.createElement("div"), { className: "aelib-figure" });
    image.replaceWith(box);
    box.append(image);
  }
  const boxes = "div.math, figure, .aelib-figure, .aelib-table, .pst-scrollable-table-container";
  for (const box of document.querySelectorAll(`article :is(${boxes})`)) {
    const mark = () => box.classList.toggle("aelib-scrolls", box.scrollWidth > box.clientWidth + 2);
    // A hint changes the box's size, which may not happen while that size is being reported.
    new ResizeObserver(() => requestAnimationFrame(mark)).observe(box);
  }
});
