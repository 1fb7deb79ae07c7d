/** SHA-256, since a workflow cannot import `node:crypto`. */

const PRIMES: number[] = [];
for (let n = 2; PRIMES.length < 64; n++) if (PRIMES.every((prime) => n % prime)) PRIMES.push(n);

const fractionBits = (root: number) => ((root % 1) * 2 ** 32) | 0;
const INITIAL = PRIMES.slice(0, 8).map((prime) => fractionBits(Math.sqrt(prime)));
const ROUNDS = PRIMES.map((prime) => fractionBits(Math.cbrt(prime)));

const rotate = (word: number, bits: number) => (word >>> bits) | (word << (32 - bits));

type Words = [number, number, number, number, number, number, number, number];

/** The digest of the text's UTF-8, in hexadecimal. */
export function sha256(text: string): string {
  const bytes = new TextEncoder().encode(text);
  const padded = new Uint8Array(Math.ceil((bytes.length + 9) / 64) * 64);
  const view = new DataView(padded.buffer);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  view.setBigUint64(padded.length - 8, BigInt(bytes.length * 8));

  let hash = INITIAL;
  for (let block = 0; block < padded.length; block += 64) {
    const schedule: number[] = [];
    const back = (count: number) => schedule.at(-count) ?? 0;
    let [a, b, c, d, e, f, g, h] = hash as Words;
    for (const [round, constant] of ROUNDS.entries()) {
      const [x, y] = [back(15), back(2)];
      const mixed = (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + back(16) + back(7);
      const derived = (mixed + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10))) | 0;
      schedule.push(round < 16 ? view.getInt32(block + 4 * round) : derived);
      const choice = (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g));
      const first = h + choice + constant + back(1);
      const second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      [a, b, c, d, e, f, g, h] = [(first + second) | 0, a, b, c, (d + first) | 0, e, f, g];
    }
    hash = [a, b, c, d, e, f, g, h].map((word, at) => (word + (hash[at] ?? 0)) | 0);
  }
  return hash.map((word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}
