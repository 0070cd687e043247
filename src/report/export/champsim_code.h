/* A recording's instructions, with their registers as ChampSim numbers them. */
#ifndef BOUGH_REPORT_EXPORT_CHAMPSIM_CODE_H
#define BOUGH_REPORT_EXPORT_CHAMPSIM_CODE_H

#include "formats/champsim_records.h"
#include "trace/code.h"

/* The code must outlive the result. */
struct champsim_code champsim_code_of(const struct code *code);

#endif
