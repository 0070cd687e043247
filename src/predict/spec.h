/* The syntax of a SPEC: NAME[:KEY=VALUE,...], where a value may be a range (10..20), a list
 * (4/8/12) of values and ranges, or any text in brackets. */
#ifndef BOUGH_PREDICT_SPEC_H
#define BOUGH_PREDICT_SPEC_H

#include "plugins/build.h"
#include "predict/model.h"

typedef ARRAY(char *) value_list;

/* Free the spec whether or not this succeeds. */
bool spec_split(const char *text, struct spec *spec, struct bough_error *error);
void spec_free(struct spec *spec);

/* Appends the values that a sweep stands for, each a string to free. */
bool spec_expand(const char *value, value_list *values, struct bough_error *error);

/* Sets one of a design's values from its spelling. */
bool design_set(struct design *design, const struct setting *setting, struct bough_error *error);
/* A design with a model's defaults, changed as a preset's `settings` (or NULL) say. */
struct design *design_with_defaults(const struct model *model, const char *settings);
/* The spelling of a key's value, to free. */
char *key_spelling(const struct key *key, int value);

#endif
