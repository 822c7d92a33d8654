// How numbers and colours are shown.
export const MISSING = "–";
export const COLOURS = { up: "#c8500a", down: "#0b6bb0", plain: "#00876c", dropped: "#7b3fb3", ink: "#1b2430" };
export const MARK = "#e6007e"; // of edits and of the chosen spot: it shows on dark spots and on bare gel

/** @param {(value: number) => string} format @returns {(value: number) => string} */
function unlessMissing(format) {
  return (value) => (Number.isNaN(value) ? MISSING : format(value));
}

export const asNumber = unlessMissing((value) =>
  value.toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 }),
);
export const asProbability = unlessMissing((value) => (value >= 0.001 ? value.toFixed(3) : value.toExponential(1)));
export const asPercent = unlessMissing((share) => `${Math.round(100 * share)}%`);
export const asFold = unlessMissing((log2) => `${asNumber(2 ** Math.abs(log2))}× ${log2 > 0 ? "up" : "down"}`);
