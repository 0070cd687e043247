/* Phases of the program, of its branches and of its loads and stores, as tables for a page. */
#ifndef BOUGH_REPORT_PAGE_PHASE_DATA_H
#define BOUGH_REPORT_PAGE_PHASE_DATA_H

#include "analysis/phases/phase_lengths.h"
#include "analysis/phases/program/program_phases.h"
#include "report/page/branch_data.h"

/* Zeroed, it is empty. */
struct phase_data {
    struct sampler sampler;
    struct phase_lengths lengths;
    struct program_phases phases;
    struct bough_error problem; /* Why the program's phases cannot be had. */
};

void phase_data_join(struct phase_data *data, struct pass *pass);
/* `numbers` are those of the branches. */
void add_phases(struct phase_data *data, const uint32_t *numbers, json_t *page);
void phase_data_free(struct phase_data *data);

#endif
