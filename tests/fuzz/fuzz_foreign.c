/* Any file as a trace: mostly recognised, and at times read as a format that --from names. */
#include "harness.h"

#include "base/memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const formats[64] = {"bough",
                                            "text",
                                            "ucsd7",
                                            "halt",
                                            "bt9",
                                            "sbbt",
                                            "champsim",
                                            "cloudsuite",
                                            "cbp2025",
                                            "cbp-ng",
                                            "cbp2",
                                            "cbp2014",
                                            "drmemtrace",
                                            "ucsd-binary",
                                            "micro-ops",
                                            ":decimal",
                                            "::kind,address,-,taken,target,instructions"};
    uint32_t choice = choice_for(bytes, size);
    use_trace(file_holding(bytes, size), formats[choice % COUNT_OF(formats)],
              choice / COUNT_OF(formats));
    return 0;
}
