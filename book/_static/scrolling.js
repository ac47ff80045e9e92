// Marks each box whose content scrolls sideways, so that the style sheet can say so.
addEventListener("load", () => {
  const boxes = "div.math, figure, div.cell_output:has(> img), .aelib-table, .pst-scrollable-table-container";
  for (const box of document.querySelectorAll(`article :is(${boxes})`)) {
    const mark = () => box.classList.toggle("aelib-scrolls", box.scrollWidth > box.clientWidth + 2);
    // A hint changes the box's size, which may not happen while that size is being reported.
    new ResizeObserver(() => requestAnimationFrame(mark)).observe(box);
  }
});
