/* Three program phases in the order A B C B A, of equal length. One branch, in step(), goes one way
 * in B and the other way elsewhere. */
enum { ROUNDS = 200000 };

static volatile unsigned long sink;

__attribute__((noinline)) static void step(int flag)
{
    if (flag) /* flips */
        sink = 1;
    else
        sink++;
}

#define PHASE(name, flag, mask)                                                                    \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        static unsigned long state = 1;                                                            \
        for (int i = 0; i < ROUNDS; i++) {                                                         \
            state = state * 6364136223846793005 + 1;                                               \
            if (state >> 60 & (mask))                                                              \
                sink = state;                                                                      \
            step(flag);                                                                            \
        }                                                                                          \
    }

PHASE(alpha, 0, 1)
PHASE(beta, 1, 15)
PHASE(gamma_, 0, 7)

int main(void)
{
    alpha();
    beta();
    gamma_();
    beta();
    alpha();
    return 0;
}
