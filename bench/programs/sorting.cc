// libstdc++'s algorithms: sorts, heaps and searches the hashes of a file's stretches.
#include "input.h"

#include <algorithm>
#include <vector>

int main(int argc, char **argv)
{
    Input input = read_input(argc, argv);
    std::string_view text = input.text;
    size_t sum = 0;
    for (long round = 0; round < input.rounds; round++) {
        std::vector<unsigned> keys;
        for (size_t i = 0; i < text.size(); i++)
            keys.push_back(std::hash<std::string_view>()(text.substr(i, 20 + round)));
        std::vector<unsigned> quick = keys, merged = keys, heap = keys;
        std::sort(quick.begin(), quick.end());
        std::stable_sort(merged.begin(), merged.end());
        std::make_heap(heap.begin(), heap.end());
        std::sort_heap(heap.begin(), heap.end());
        for (unsigned key : keys)
            sum = sum * 31 + (std::lower_bound(quick.begin(), quick.end(), key) - quick.begin());
        sum += (quick == merged) + (quick == heap);
    }
    printf("%zu\n", sum);
}
