/* What each column of a text trace is, and how that is found out. */
#ifndef BOUGH_FORMATS_COLUMNS_H
#define BOUGH_FORMATS_COLUMNS_H

#include "formats/words.h"

enum column_role {
    ROLE_SKIPPED,
    ROLE_ADDRESS,
    ROLE_TAKEN,
    ROLE_TARGET,
    ROLE_KIND,
    ROLE_INSTRUCTIONS,
    ROLE_CONDITIONAL, /* A flag, which only a header can name. */
    ROLE_COUNT
};

enum { MAX_COLUMNS = 64 };

struct columns {
    uint8_t roles[MAX_COLUMNS];
    size_t count;
    /* Parts the cells, which may then be empty. If 0, blanks and punctuation part them. */
    uint8_t delimiter;
};

struct cells {
    struct text_span items[MAX_COLUMNS];
    size_t count; /* Without empty ones at the end. */
};

void split_cells(struct text_span line, uint8_t delimiter, struct cells *cells);
/* The delimiter that a row of data uses, or 0. */
uint8_t delimiter_of(struct text_span line);

/* Reads a list such as "address,-,taken". */
bool columns_parse(struct columns *columns, const char *list, struct bough_error *error);
/* The same list, to free. */
char *columns_spell(const struct columns *columns);
bool columns_have(const struct columns *columns, enum column_role role);

enum certainty { COLUMNS_UNLIKELY, COLUMNS_DOUBTFUL, COLUMNS_SETTLED };

/* From a header, labels in the rows, or what the columns hold. Doubtful ones are the best guess. */
enum certainty columns_infer(struct columns *columns, struct text_span sample);
/* Moves past the lines above the first that holds an address and an outcome. */
struct text_span rows_of_sample(struct text_span sample);

#endif
