#include "tune/routes.h"
#include "base/programs.h"

#define KEEP_RELOCATIONS " -Wl,--emit-relocs"
#define QUIET_CLANG " -Wno-unused-command-line-argument -Wno-backend-plugin"
#define CLANG_PROFILE "-fprofile-use=$P/clang.profdata -Wno-profile-instr-unprofiled" QUIET_CLANG
#define CLANG_LINES "-g -fdebug-info-for-profiling"
#define GCC_PROFILE "-fprofile-use=$P/gcc -fprofile-correction -Wno-missing-profile"

enum { NO_BASE = -1 };

struct compiler {
    const char *c, *cxx;
};

struct planner {
    stage_list *stages;
    const struct recipe *recipe;
    const char *bolt; /* NULL if it is not installed. */
};

static bool is_installed(const char *name)
{
    char *path = find_program(name);
    free(path);
    return path != NULL;
}

/* Takes over the name. */
static int add_stage(struct planner *planner, char *name, bool is_route, int base)
{
    *array_push(planner->stages) = (struct stage){name, is_route, .base = base};
    return (int)planner->stages->count - 1;
}

static void add_step(struct planner *planner, enum step_kind kind, char *command)
{
    *array_push(&planner->stages->items[planner->stages->count - 1].steps) =
        (struct step){kind, command};
}

/* Makefiles that set CFLAGS often leave CC alone, and the reverse, so the options go in both. */
static void add_build(struct planner *planner, struct compiler compiler, const char *options)
{
    add_step(
        planner, STEP_BUILD,
        format_string("(F=\"%s\"; export CC=\"%s $F\" CXX=\"%s $F\" CFLAGS=\"${CFLAGS--O2} $F\" "
                      "CXXFLAGS=\"${CXXFLAGS--O2} $F\"; %s)",
                      options, compiler.c, compiler.cxx, planner->recipe->build));
}

static void add_training(struct planner *planner, const char *prefix)
{
    add_step(planner, STEP_TRAIN,
             format_string("%s%s%s >/dev/null", prefix, planner->recipe->program,
                           planner->recipe->training));
}

static void add_export(struct planner *planner, const char *format, const char *file)
{
    add_training(planner, "bough record -o $P/run.bough -- ");
    add_step(planner, STEP_TOOL,
             format_string("bough export --to %s -o $P/%s $P/run.bough && rm $P/run.bough", format,
                           file));
}

/* Functions can move only if the linker kept its relocations. */
static void add_bolt_steps(struct planner *planner, bool has_relocations)
{
    const char *program = planner->recipe->program;
    add_export(planner, "bolt", "bolt.txt");
    add_step(planner, STEP_TOOL,
             format_string("%s %s -aggregate-only --pa -p $P/bolt.txt -o $P/bolt.fdata",
                           planner->bolt, program));
    char *blocks = format_string("%s %s -data $P/bolt.fdata -o $P/bolted -reorder-blocks=ext-tsp "
                                 "-split-functions -split-all-cold",
                                 planner->bolt, program);
    add_step(planner, STEP_TOOL,
             format_string("%s -reorder-functions=cdsort%s%s && mv $P/bolted %s", blocks,
                           has_relocations ? "" : " 2>/dev/null || ", has_relocations ? "" : blocks,
                           program));
    free(blocks);
}

/* Adds a route that builds once. If `for_bolt` is not NULL, a second goes on with BOLT, from a
 * build with those options too. */
static void add_routes(struct planner *planner, const char *name, int base,
                       struct compiler compiler, const char *options, const char *for_bolt)
{
    add_stage(planner, copy_string(name), true, base);
    add_build(planner, compiler, options);
    if (!for_bolt || !planner->bolt)
        return;
    char *all = format_string("%s%s", options, for_bolt);
    add_stage(planner, format_string("%s+bolt", name), true, base);
    add_build(planner, compiler, all);
    add_bolt_steps(planner, true);
    free(all);
}

/* Begins a stage that builds a program, and goes on to make a profile of it. */
static int begin_profile(struct planner *planner, const char *route, int base,
                         struct compiler compiler, const char *options)
{
    int stage = add_stage(planner, copy_string(route), false, base);
    add_build(planner, compiler, options);
    return stage;
}

static void plan_gcc(struct planner *planner, struct compiler gcc)
{
    int profile = begin_profile(planner, "gcc-pgo", NO_BASE, gcc, "-fprofile-generate=$P/gcc");
    add_training(planner, "");
    add_step(planner, STEP_TOOL, copy_string("test -d $P/gcc"));
    add_routes(planner, "gcc-pgo", profile, gcc, GCC_PROFILE,
               " -fno-reorder-blocks-and-partition" KEEP_RELOCATIONS);

    profile = begin_profile(planner, "gcc-afdo", NO_BASE, gcc, "-g");
    add_export(planner, "gcc-afdo", "gcc.afdo");
    add_routes(planner, "gcc-afdo", profile, gcc, "-g -fauto-profile=$P/gcc.afdo", NULL);
}

static void plan_optimizer(struct planner *planner, const char *name, int base, const char *options)
{
    struct compiler instrumenting = {"bough cc --instrument --selects",
                                     "bough c++ --instrument --selects"};
    int profile = begin_profile(planner, name, base, instrumenting, options);
    add_training(planner, "BOUGH_TRACE=$P/cc.bough ");
    add_step(planner, STEP_TOOL,
             copy_string("rm -f $P/cc.profile && bough correlate -o $P/cc.profile $P/cc*.bough && "
                         "rm $P/cc*.bough"));
    struct compiler optimizing = {"bough cc --optimize=$P/cc.profile",
                                  "bough c++ --optimize=$P/cc.profile"};
    add_routes(planner, name, profile, optimizing, options,
               base == NO_BASE ? NULL : KEEP_RELOCATIONS);
}

static void plan_clang(struct planner *planner, struct compiler clang, const char *profdata,
                       bool is_boughs)
{
    add_routes(planner, "clang", NO_BASE, clang, "", NULL);
    int profile = begin_profile(planner, "clang-sample", NO_BASE, clang, CLANG_LINES);
    add_export(planner, "llvm-sample", "clang.prof");
    add_routes(planner, "clang-sample", profile, clang,
               CLANG_LINES " -fprofile-sample-use=$P/clang.prof -fprofile-sample-accurate "
                           "-fsample-profile-use-profi" QUIET_CLANG,
               NULL);
    if (is_boughs)
        plan_optimizer(planner, "bough", NO_BASE, "");
    if (!is_installed(profdata))
        return;
    profile = begin_profile(planner, "clang-pgo", NO_BASE, clang, "-fprofile-generate=$P/clang");
    add_training(planner, "");
    add_step(planner, STEP_TOOL, format_string("%s merge -o $P/clang.profdata $P/clang", profdata));
    add_routes(planner, "clang-pgo", profile, clang, CLANG_PROFILE, KEEP_RELOCATIONS);
    if (is_boughs)
        plan_optimizer(planner, "clang-pgo+bough", profile, CLANG_PROFILE);
}

void plan_stages(stage_list *stages, const struct recipe *recipe)
{
    struct planner planner = {stages, recipe,
                              is_installed("llvm-bolt-19") ? "llvm-bolt-19"
                              : is_installed("llvm-bolt")  ? "llvm-bolt"
                                                           : NULL};
    if (planner.bolt) {
        add_stage(&planner, copy_string("bolt"), true, NO_BASE);
        add_bolt_steps(&planner, false);
    }
    if (recipe->build && is_installed("gcc"))
        plan_gcc(&planner, (struct compiler){"gcc", "g++"});
    if (recipe->build && is_installed("clang-19"))
        plan_clang(&planner, (struct compiler){"clang-19", "clang++-19"}, "llvm-profdata-19", true);
    else if (recipe->build && is_installed("clang"))
        plan_clang(&planner, (struct compiler){"clang", "clang++"}, "llvm-profdata", false);
}

void stages_free(stage_list *stages)
{
    for (size_t i = 0; i < stages->count; i++) {
        for (size_t k = 0; k < stages->items[i].steps.count; k++)
            free(stages->items[i].steps.items[k].command);
        free(stages->items[i].steps.items);
        free(stages->items[i].name);
    }
    free(stages->items);
}
