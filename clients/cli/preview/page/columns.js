// Reads the tables of numbers that columns.c packs.

/**
 * @typedef {object} Table
 * @property {number} rows
 * @property {number} width
 * @property {string} columns base64
 */

/**
 * Row after row. A column that the table leaves out has its value from `usual`, or else 0.
 * @param {Table} table
 * @param {ArrayLike<number>} [usual]
 */
export function unpackTable({ rows, width, columns }, usual) {
  const text = atob(columns);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const view = new DataView(bytes.buffer);
  let at = 0;
  const float = () => view.getFloat32((at += 4) - 4, true);
  const varint = () => {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      value += (bytes[at] & 127) * weight;
      if (!(bytes[at++] & 128)) return value;
    }
  };

  const values = new Float32Array(rows * width);
  for (let row = 0; usual && row < rows; row++) values.set(usual, row * width);
  while (at < bytes.length) {
    const [column, first, step] = [varint(), float(), float()];
    for (let row = 0, steps = 0; row < rows; row++) {
      const zigzag = row > 0 && step > 0 ? varint() : 0;
      steps += zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
      values[row * width + column] = first + steps * step;
    }
  }
  return values;
}
