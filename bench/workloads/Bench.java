import java.util.*;
import java.util.regex.*;

/** Graph search, sorting and string handling, long enough for the optimising compiler to take over. */
public class Bench {
    static final Random random = new Random(42);

    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static long sumOfDistances(int size) {
        int[][] edges = new int[size][];
        Arrays.setAll(edges, node -> random.ints(3, 0, size).toArray());
        Map<Integer, Integer> distances = new HashMap<>(Map.of(0, 0));
        long sum = 0;
        for (Deque<Integer> queue = new ArrayDeque<>(List.of(0)); !queue.isEmpty();) {
            int node = queue.poll();
            sum += distances.get(node);
            for (int next : edges[node])
                if (distances.putIfAbsent(next, distances.get(node) + 1) == null)
                    queue.add(next);
        }
        return sum;
    }

    static int commonestWord(int count) {
        StringBuilder text = new StringBuilder();
        while (count-- > 0)
            text.append(" w").append(Integer.toHexString(random.nextInt(5000)));
        Map<String, Integer> counts = new TreeMap<>();
        for (Matcher word = Pattern.compile("w[0-9a-f]+").matcher(text); word.find();)
            counts.merge(word.group(), 1, Integer::sum);
        return Collections.max(counts.values());
    }

    public static void main(String[] arguments) {
        long total = 0;
        for (int round = 0; round < 20; round++)
            total += fibonacci(31) + sumOfDistances(50000) + commonestWord(60000);
        System.out.println(total);
    }
}
