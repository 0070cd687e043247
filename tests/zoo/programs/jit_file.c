/* Code that changes by writes to its file, and code that a protection key makes unreadable. */
#include "zoo.h"

static void check_file(void)
{
    int fd = memfd_create("code", 0);
    CHECK(ftruncate(fd, 4096) == 0);
    void *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    for (int value = 1; value < 4; value++) {
        unsigned char bytes[6];
        put_constant(bytes, value);
        CHECK(pwrite(fd, bytes, sizeof bytes, 0) == sizeof bytes && call_code(code) == value);
    }
}

static void check_key(int key)
{
    unsigned char *code = map_pages(1, PROT_NONE);
    CHECK(pkey_mprotect(code, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, key) == 0);
    for (int value = 1; value < 4; value++) {
        pkey_set(key, 0);
        put_constant(code, value);
        pkey_set(key, PKEY_DISABLE_ACCESS);
        CHECK(call_code(code) == value && call_code(code) == value);
        CHECK(pkey_get(key) == PKEY_DISABLE_ACCESS);
    }
}

int main(void)
{
    check_file();
    int key = pkey_alloc(0, 0);
    if (key > 0)
        check_key(key);
    printf("ok %s keys\n", key > 0 ? "with" : "without");
    return 0;
}
