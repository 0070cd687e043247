#include "plugins/interfaces.h"

#include "base/memory.h"
#include "plugins/source_text.h"

#define BLANKS "[[:space:]]*"
#define CLASS_NAMED(name) "(class|struct)[[:space:]]+(" name ")" BLANKS "(final)?" BLANKS
#define CLASS_DERIVED_FROM(base)                                                                   \
    CLASS_NAMED("[[:alnum:]_]+") ":[[:space:][:alnum:]_:]*\\<" base BLANKS "[{,]"
#define CONTEST_CLASS CLASS_NAMED("PREDICTOR") "[:{]"
#define PARAMETER "[^,;(){}]*"
#define CHAMPSIM_HEADERS                                                                           \
    "ooo_cpu.h modules.h address.h instruction.h champsim.h champsim_constants.h util.h extent.h " \
    "msl/fwcounter.h msl/bits.h util/bits.h util/bit_enum.h util/to_underlying.h"
#define CBP2025_HEADERS "cbp.h sim_common_structs.h lib/sim_common_structs.h"

static const struct interface cbp2016 = {.folder = "cbp2016",
                                         .sign = CONTEST_CLASS,
                                         .has_class = true,
                                         .flags = "-std=gnu++11",
                                         .replaced = "utils.h",
                                         .emptied = "bt9.h bt9_reader.h"};

static const struct interface cbp2014 = {.folder = "cbp2014",
                                         .sign = CONTEST_CLASS,
                                         .has_class = true,
                                         .flags = "-std=gnu++11",
                                         .replaced = "utils.h tracer.h"};

const struct interface cbp2025_hooks = {.folder = "cbp2025",
                                        .sign = "get_cond_dir_prediction" BLANKS "\\([^;{]*\\{",
                                        .flags = "-std=gnu++17",
                                        .replaced = CBP2025_HEADERS};

const struct interface cbp2025_object = {.folder = "cbp2025",
                                         .sign = "\\<cond_predictor_impl" BLANKS "[;({=]",
                                         .flags = "-std=gnu++17 -DBOUGH_WITHOUT_HOOKS",
                                         .replaced = CBP2025_HEADERS};

static const struct interface champsim = {.folder = "champsim",
                                          .sign = CLASS_DERIVED_FROM("modules::branch_predictor"),
                                          .has_class = true,
                                          .flags = "-std=gnu++17 -DFMT_HEADER_ONLY",
                                          .replaced = CHAMPSIM_HEADERS,
                                          .landmark = "modules.h",
                                          .includes = "inc"};

static const struct interface old_champsim = {
    .folder = "champsim",
    .sign = "O3_CPU::predict_branch",
    .flags = "-std=gnu++17 -DFMT_HEADER_ONLY -DBOUGH_OLD_CHAMPSIM",
    .replaced = CHAMPSIM_HEADERS,
    .landmark = "ooo_cpu.h",
    .includes = "inc",
    .tests = {{"BOUGH_INITIALIZES", "O3_CPU::initialize_branch_predictor"},
              {"BOUGH_LONG_PREDICT", "O3_CPU::predict_branch" BLANKS "\\(" PARAMETER ","},
              {"BOUGH_LONG_RESULT",
               "O3_CPU::last_branch_result" BLANKS "\\(" PARAMETER "," PARAMETER ","}}};

static const struct interface mbplib = {
    .folder = "mbplib",
    .sign = CLASS_DERIVED_FROM("Predictor"),
    .has_class = true,
    .flags = "-std=gnu++17 -march=native -Dmain=main_of_entry",
    .replaced = "mbp/core/predictor.hpp mbp/core/branch.hpp mbp/sim/simulator.hpp",
    .landmark = "mbp/core/predictor.hpp",
    .includes = "include"};

const struct interface *interface_of(const char *code)
{
    static const struct interface *const others[] = {&cbp2025_hooks, &cbp2025_object, &champsim,
                                                     &old_champsim};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (matches(code, others[i]->sign))
            return others[i];
    /* The 2014 update has four parameters, and the 2016 one five. */
    if (matches(code, CONTEST_CLASS))
        return matches(code, "UpdatePredictor" BLANKS "\\(" PARAMETER "(," PARAMETER "){3}\\)")
                   ? &cbp2014
                   : &cbp2016;
    return matches(code, "[<\"]mbp/|\\<mbp::") ? &mbplib : NULL;
}
