// Graph search, sorting, string handling and JSON, long enough for the optimising compiler to take over.
/** @type {number} */
let seed = 42;

/** @param {number} limit @returns {number} */
function random(limit) {
    seed = (Math.imul(seed, 1103515245) + 12345) & 0x7fffffff;
    return (seed >> 8) % limit;
}

/** @param {number} n @returns {number} */
function fibonacci(n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

/** @param {number} size @returns {number} */
function sumOfDistances(size) {
    const edges = Array.from({ length: size }, () => [random(size), random(size), random(size)]);
    const distances = new Map([[0, 0]]);
    let sum = 0;
    for (const [node, distance] of distances) {
        sum += distance;
        for (const next of edges[node]) if (!distances.has(next)) distances.set(next, distance + 1);
    }
    return sum;
}

/** @param {number} count @returns {number} */
function commonestWord(count) {
    const text = Array.from({ length: count }, () => "w" + random(5000).toString(16)).join(" ");
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const word of text.match(/w[0-9a-f]+/g) ?? []) counts.set(word, (counts.get(word) ?? 0) + 1);
    return JSON.parse(JSON.stringify([...counts].sort((a, b) => b[1] - a[1])))[0][1];
}

let total = 0;
for (let round = 0; round < 20; round++) total += fibonacci(29) + sumOfDistances(50000) + commonestWord(60000);
console.log(total);
