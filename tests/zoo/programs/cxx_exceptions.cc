// C++ exceptions: destructors during unwinding, rethrow, exception_ptr, and throws from and through
// libraries.
#include "zoo.h"
#include <stdexcept>
#include <vector>

static int destroyed;
struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

NOINLINE static void descend(int depth)
{
    Guard guard;
    if (depth == 0)
        throw std::runtime_error("bottom");
    try {
        descend(depth - 1);
    } catch (const std::logic_error &) {
        CHECK(!"wrong handler");
    } catch (...) {
        throw;
    }
}

int main()
{
    std::exception_ptr saved;
    for (int i = 0; i < 100; i++)
        try {
            descend(9);
        } catch (const std::exception &) {
            saved = std::current_exception();
        }
    CHECK(destroyed == 1000);
    try {
        std::rethrow_exception(saved);
    } catch (const std::runtime_error &e) {
        puts(e.what());
    }
    try {
        (void)std::vector<int>(2).at(5);
    } catch (const std::out_of_range &) {
        puts("from libstdc++");
    }
    int values[] = {3, 1, 2};
    try {
        qsort(values, 3, sizeof(int), [](const void *, const void *) -> int { throw 7; });
        CHECK(!"qsort returned");
    } catch (int n) {
        printf("through qsort %d\n", n);
    }
}
