/** A time as `1:05`, `1:05.25` or `2:01:05`. */
export function clock(seconds: number, decimals = 0): string {
  const scale = 10 ** decimals;
  const rounded = Math.round(seconds * scale) / scale;
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** A wait in words, no more exact than an estimate deserves. */
export function roughly(seconds: number): string {
  if (seconds < 55) return `${Math.max(Math.ceil(seconds / 5), 1) * 5} seconds`;
  const minutes = Math.round(seconds / 60);
  return minutes === 1 ? "a minute" : `${minutes} minutes`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
