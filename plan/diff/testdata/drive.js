// Uses the page as a person would, and checks its text and pixels.

function report(test) {
  try {
    test();
    document.body.dataset.verdict = "passed";
  } catch (error) {
    document.body.dataset.verdict = error.stack;
  }
}

function expect(got, want) {
  if (want instanceof RegExp ? !want.test(got) : got !== want) throw new Error(`got ${got}, want ${want}`);
}

// spot is a place on a canvas: a share of the axis, and the top of a row.
const spot = (side, share, row) => [GUTTER + share * charts[side].width, row * charts[side].pitch + 1];

function colourAt(side, share, row) {
  const [x, y] = spot(side, share, row);
  const pixel = charts[side].canvas.getContext("2d").getImageData(x, y, 1, 1).data;
  return "#" + [...pixel.slice(0, 3)].map((v) => v.toString(16).padStart(2, "0")).join("");
}

function send(type, side, share, row, more) {
  const [x, y] = spot(side, share, row), box = charts[side].canvas.getBoundingClientRect();
  const init = { clientX: box.left + x, clientY: box.top + y, ...more };
  charts[side].canvas.dispatchEvent(type === "wheel" ? new WheelEvent(type, init) : new PointerEvent(type, init));
}

function smallPage() {
  const colourOf = (kind) => COLOURS[data.kinds.indexOf(kind)];
  const name = document.querySelector(".name").textContent;
  expect(name, /^<.script><.title><!--<img src=x .*&amp;$/);
  expect(document.title, `${name} against ${name}`);
  expect(document.querySelectorAll("table")[1].rows[1].cells[2].textContent, name);

  expect(element("range").value, "0 to 9.00 s");
  expect(colourAt(0, 7.5 / 9, 0), colourOf("store"));
  expect(colourAt(1, 7.5 / 9, 0), "#f5f6f8");
  expect(colourAt(1, 7.5 / 9, 2), colourOf("transfer"));
  expect(colourAt(0, 2 / 9, 1), colourOf("near"));

  send("pointermove", 1, 5 / 9, 1);
  expect(element("tip").textContent, /^task 3: translate\n.*\n3.00 s from 4.0 s on <.*\npredicted 2.00 s\nmoved.*\nin A: 2.00 s from 5.0 s on worker 0$/);
  expect(document.images.length, 0);
  send("pointerdown", 1, 5 / 9, 1);
  send("pointerup", 1, 5 / 9, 1);
  expect(colourAt(0, 6 / 9, 0), "#1c2128"); // the outline of its twin

  element("only-changes").click();
  expect(colourAt(0, 0.5 / 9, 0), COLOURS[FADED]);
  expect(colourAt(1, 5 / 9, 1), "#1c2128");
  element("only-changes").click();

  send("wheel", 1, 0, 0, { deltaY: -300 * Math.log(9) });
  expect(element("range").value, /^0 to (1000 ms|1.00 s)$/);
  for (const side of [0, 1]) expect(colourAt(side, 0.9, 0), colourOf("load"));
  send("pointerdown", 0, 0.9, 0);
  send("pointermove", 0, 0.4, 0);
  send("pointerup", 0, 0.4, 0);
  for (const side of [0, 1]) expect(colourAt(side, 0.9, 0), colourOf("translate"));
  element("zoom-all").click();
  expect(element("range").value, "0 to 9.00 s");
}

function largePage() {
  expect(colourAt(0, 0.5, 63), "#f5f6f8"); // A has eight times the workers, and has ended
  for (let i = 0; i < 11; i++) element("charts").dispatchEvent(new KeyboardEvent("keydown", { key: "+" }));
  const bar = charts[1].barsOf[7].find((bar) => charts[1].start[bar] > view.from);
  const share = (charts[1].start[bar] + 5000 - view.from) / view.span;
  expect(colourAt(1, share, 7), COLOURS[charts[1].kind[bar]]);
  send("pointermove", 1, share, 7);
  expect(element("tip").textContent, new RegExp(`^task ${bar}: `));
}
