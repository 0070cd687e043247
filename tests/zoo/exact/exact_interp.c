/* A stack-machine interpreter, dispatched by jump table, counting the primes below 100 (non-PIE).
 */
#include <stdio.h>

enum { PUSH, LOAD, STORE, ADD, MUL, MOD, LESS, JUMP, JUMP_IF_ZERO, LABEL, HALT };
enum { N, DIVISOR, PRIMES };
enum { CANDIDATE, TRY, NEXT_DIVISOR, NEXT, PRIME, DONE, LABELS };
struct instruction {
    int op, arg;
};

static const struct instruction program[] = {
    {PUSH, 2},
    {STORE, N},
    {LABEL, CANDIDATE},
    {LOAD, N},
    {PUSH, 100},
    {LESS, 0},
    {JUMP_IF_ZERO, DONE},
    {PUSH, 2},
    {STORE, DIVISOR},
    {LABEL, TRY},
    {LOAD, N},
    {LOAD, DIVISOR},
    {LOAD, DIVISOR},
    {MUL, 0},
    {LESS, 0},
    {JUMP_IF_ZERO, NEXT_DIVISOR},
    {LABEL, PRIME},
    {LOAD, PRIMES},
    {PUSH, 1},
    {ADD, 0},
    {STORE, PRIMES},
    {LABEL, NEXT},
    {LOAD, N},
    {PUSH, 1},
    {ADD, 0},
    {STORE, N},
    {JUMP, CANDIDATE},
    {LABEL, NEXT_DIVISOR},
    {LOAD, N},
    {LOAD, DIVISOR},
    {MOD, 0},
    {JUMP_IF_ZERO, NEXT},
    {LOAD, DIVISOR},
    {PUSH, 1},
    {ADD, 0},
    {STORE, DIVISOR},
    {JUMP, TRY},
    {LABEL, DONE},
    {LOAD, PRIMES},
    {HALT, 0},
};

__attribute__((noipa)) static int run(const struct instruction *code)
{
    int stack[8] = {0}, *top = stack, variables[3] = {0}, labels[LABELS] = {0};
    for (int pc = 0; code[pc].op != HALT; pc++)
        if (code[pc].op == LABEL)
            labels[code[pc].arg] = pc;
    for (int pc = 0;; pc++) {
        int arg = code[pc].arg;
        switch (code[pc].op) {
        case PUSH:
            *++top = arg;
            break;
        case LOAD:
            *++top = variables[arg];
            break;
        case STORE:
            variables[arg] = *top--;
            break;
        case ADD:
            top--;
            *top += top[1];
            break;
        case MUL:
            top--;
            *top *= top[1];
            break;
        case MOD:
            top--;
            *top %= top[1];
            break;
        case LESS:
            top--;
            *top = *top < top[1];
            break;
        case JUMP:
            pc = labels[arg];
            break;
        case JUMP_IF_ZERO:
            if (!*top--)
                pc = labels[arg];
            break;
        case HALT:
            return *top;
        }
    }
}

int main(void)
{
    int primes = run(program);
    printf("%d primes\n", primes);
    return primes != 25;
}
