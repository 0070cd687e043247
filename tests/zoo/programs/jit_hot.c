/* Generated code that runs long enough to be trusted, and is then changed in every way. */
#include "zoo.h"
#include <pthread.h>
#include <sys/uio.h>

enum { PAGES = 32, AT = 8 * 4096 };

static unsigned char *code;

/* A little irregular, so that a tracer that samples cannot always miss it. */
static void heat(int expected)
{
    for (long i = 0; i < 500000; i++)
        CHECK(call_code(code) == expected && (i % 1009 != 0 || random() >= 0));
}

static void move_on(void)
{
    code += 2 * 4096;
    put_constant(code, 1);
    heat(1);
}

static void *patch(void *unused)
{
    put_constant(code, 6);
    return unused;
}

static void change_by_calls(void)
{
    int ends[2];
    unsigned char bytes[8] = {0};
    put_constant(bytes + 2, 3);
    CHECK(pipe(ends) == 0);
    for (int i = 0; i < 2; i++) {
        move_on();
        CHECK(write(ends[1], bytes, 8) == 8);
        /* From the page before. */
        CHECK((i ? read(ends[0], code - 2, 8) : readv(ends[0], &(struct iovec){code - 2, 8}, 1)) ==
              8);
        CHECK(call_code(code) == 3);
    }
    move_on();
    CHECK(syscall(SYS_getcpu, code + 1, NULL, NULL) == 0 && call_code(code) != -1);
}

int main(void)
{
    unsigned char *all = map_pages(PAGES, PROT_READ | PROT_WRITE | PROT_EXEC);
    code = all + AT;
    move_on();
    put_constant(code, 2);
    heat(2);
    change_by_calls();

    /* mov [rdi], sil; mov eax, 1; ret. At the last it stores into its own next instruction. */
    code += 2 * 4096;
    put_constant(mempcpy(code, "\x40\x88\x37", 3), 1);
    int (*store_and_return)(void *, int) = (int (*)(void *, int))code;
    for (int i = 0; i < 500000; i++)
        CHECK(store_and_return(all, 5) == 1 && (i % 1009 != 0 || random() >= 0));
    CHECK(store_and_return(code + 4, 5) == 5);

    move_on();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, patch, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(call_code(code) == 6);

    move_on();
    unsigned char *moved = mremap(all, PAGES * 4096, 64 * PAGES * 4096, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED);
    code = moved + (code - all);
    put_constant(code, 7);
    CHECK(call_code(code) == 7);
    puts("hot ok");
    return 0;
}
