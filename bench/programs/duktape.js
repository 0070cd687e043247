// Calls, objects, arrays, strings, regular expressions and JSON, on data drawn from SEED.
var state = SEED;
function draw(bound) {
  state = (state * 16807) % 2147483647;
  return state % bound;
}
function insert(node, key) {
  if (!node) return { key: key, left: null, right: null };
  if (key < node.key) node.left = insert(node.left, key);
  else node.right = insert(node.right, key);
  return node;
}
function height(node) {
  return node ? 1 + Math.max(height(node.left), height(node.right)) : 0;
}
function primes(limit) {
  var composite = [], count = 0, i, k;
  for (i = 0; i < limit; i++) composite.push(false);
  for (i = 2; i < limit; i++) {
    if (composite[i]) continue;
    count++;
    for (k = i * i; k < limit; k += i) composite[k] = true;
  }
  return count;
}
function round() {
  var tree = null, words = [], counts = {}, i;
  for (i = 0; i < 1500; i++) tree = insert(tree, draw(100000));
  for (i = 0; i < 1500; i++) words.push(draw(2000).toString(36) + "aeiou".charAt(draw(5)));
  words.forEach(function (word) { counts[word] = (counts[word] || 0) + 1; });
  words.sort();
  var text = words.join(" ").replace(/([a-f])(\d)/g, "$2$1");
  return height(JSON.parse(JSON.stringify(tree))) + Object.keys(counts).length +
    text.indexOf("z") + primes(10000 + draw(5000));
}
var sum = 0;
for (var n = 0; n < ROUNDS; n++) sum += round();
sum;
