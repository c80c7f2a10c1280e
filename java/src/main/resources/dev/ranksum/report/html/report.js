// Draws each figure that has chart data, when it first has room: a closed <details> has none.
(() => {
  "use strict";
  const PALETTE = ["#2f6fd0", "#e07b16", "#1d9a78", "#c2479b", "#8262d6", "#a38a00", "#3aa7d6"];
  const HEIGHT = 260;
  const style = getComputedStyle(document.documentElement);
  const colours = new Map();

  function colour(backend) {
    if (!backend) return style.getPropertyValue("--quiet");
    if (!colours.has(backend)) colours.set(backend, PALETTE[colours.size % PALETTE.length]);
    return colours.get(backend);
  }

  const number = (value) => (value == null ? "" : String(Number(value.toPrecision(3))));

  function size(bytes) {
    if (bytes == null) return "";
    const power = Math.max(0, Math.min(4, Math.floor(Math.log2(bytes) / 10)));
    return Number((bytes / 1024 ** power).toFixed(1)) + " " + ["B", "KiB", "MiB", "GiB", "TiB"][power];
  }

  const utc = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ");

  // Powers of two, as many as there is room to label.
  function sizeTicks(plot, axis, min, max) {
    const [low, high] = [Math.ceil(Math.log2(min)), Math.floor(Math.log2(max))];
    const step = Math.max(1, Math.ceil((high - low) / (plot.width / 85)));
    const ticks = [];
    for (let power = low; power <= high; power += step) ticks.push(2 ** power);
    return ticks.length ? ticks : [min, max];
  }

  function axes(chart) {
    const line = { stroke: style.getPropertyValue("--line"), width: 1 };
    const common = { stroke: style.getPropertyValue("--quiet"), grid: line, ticks: line };
    const sizes = { splits: sizeTicks, filter: (_, all) => all, values: (_, all) => all.map(size) };
    const dates = { space: 110, values: (_, all, axis, space, step) => all.map((x) => utc(x).slice(step < 86400 ? 5 : 0, step < 86400 ? 16 : 10)) };
    const decades = (_, all) => all.map((y) => (/^(0\.0*)?10*$/.test(number(y)) ? y : null));
    return [
      { ...common, size: 32, ...(chart.axis === "size" ? sizes : dates) },
      { ...common, size: 58, grid: chart.log ? { ...line, filter: decades } : line, ticks: { show: false }, values: (_, all) => all.map(number) },
    ];
  }

  function draw(figure, chart) {
    const bySize = chart.axis === "size";
    const seen = [];
    const lines = chart.series.map((each) => {
      const repeats = seen.filter((backend) => backend === each.backend).length;
      seen.push(each.backend);
      return {
        label: each.label,
        stroke: colour(each.backend),
        width: each.backend ? 2 : 1.25,
        dash: each.backend && !repeats ? undefined : repeats % 2 ? [2, 3] : [7, 4],
        spanGaps: true,
        points: { show: Boolean(each.backend) && chart.x.length <= 60, size: 5, fill: colour(each.backend) },
        value: (_, y) => number(y),
      };
    });
    const options = {
      width: figure.clientWidth,
      height: HEIGHT,
      tzDate: (seconds) => uPlot.tzDate(new Date(seconds * 1000), "Etc/UTC"),
      scales: {
        x: bySize ? { time: false, distr: 3, log: 2, range: (_, min, max) => [min, max] } : {},
        y: chart.log ? { distr: 3 } : { range: (_, min, max) => [0, max * 1.08] },
      },
      legend: { markers: { dash: (_, i) => (lines[i - 1]?.dash ? (lines[i - 1].dash[0] > 2 ? "dashed" : "dotted") : "solid") } },
      padding: [10, 28, 0, 0],
      axes: axes(chart),
      series: [{ label: bySize ? "size" : "UTC", value: (_, x) => (x == null ? "" : bySize ? size(x) : utc(x)) }, ...lines],
    };
    return new uPlot(options, [chart.x, ...chart.series.map((each) => each.y)], figure);
  }

  for (const figure of document.querySelectorAll("figure[data-chart]")) {
    const chart = JSON.parse(figure.dataset.chart);
    chart.series.sort((a, b) => !a.backend - !b.backend);
    chart.series.forEach((each) => colour(each.backend));
    let plot;
    const fit = () => {
      if (!figure.clientWidth || figure.closest("details:not([open])")) return;
      if (!plot) plot = draw(figure, chart);
      else if (plot.width !== figure.clientWidth) plot.setSize({ width: figure.clientWidth, height: HEIGHT });
    };
    fit();
    addEventListener("resize", fit);
    // The event does not bubble, and the figure may lie within several.
    addEventListener("toggle", fit, true);
  }
})();
