/* Runs a script under Duktape, with the globals SEED and ROUNDS set, and prints its result. */
#include "duktape.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_SCRIPT = 1 << 16 };

int main(int argc, char **argv)
{
    static char script[LONGEST_SCRIPT];
    FILE *file = argc == 4 ? fopen(argv[1], "r") : NULL;
    if (!file) {
        fputs("usage: duk SCRIPT SEED ROUNDS\n", stderr);
        return 2;
    }
    size_t size = fread(script, 1, sizeof script, file);
    fclose(file);
    duk_context *context = duk_create_heap_default();
    duk_push_number(context, strtod(argv[2], NULL));
    duk_put_global_string(context, "SEED");
    duk_push_number(context, strtod(argv[3], NULL));
    duk_put_global_string(context, "ROUNDS");
    int failed = duk_peval_lstring(context, script, size);
    puts(duk_safe_to_string(context, -1));
    duk_destroy_heap(context);
    return failed != 0;
}
