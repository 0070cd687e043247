/* The findings as tables for a page. A branch is known there by its place among them. */
#ifndef BOUGH_REPORT_PAGE_BRANCH_DATA_H
#define BOUGH_REPORT_PAGE_BRANCH_DATA_H

#include "analysis/causes/findings.h"
#include "report/page/profile_data.h"

/* By site: its source branch's place, or NO_SITE if the filters leave it out. Free them. */
uint32_t *number_branches(const struct findings *findings);

static inline struct cell cell_branch(const uint32_t *numbers, uint32_t site)
{
    return site == NO_SITE || numbers[site] == NO_SITE ? cell_none() : cell_count(numbers[site]);
}

/* Adds all branches, and for those that were judged their verdicts, biases and approaches. */
void add_branches(struct findings *findings, const uint32_t *numbers, struct profile_data *data,
                  json_t *page);

#endif
