#include "record/periods.h"

#include <stdio.h>

void periods_add_share(struct periods *periods, struct period_key key, struct stream_span span)
{
    if (key.period != 0 && span.to > span.from)
        *array_push(&periods->shares) = (struct period_share){.key = key, .span = span};
}

void periods_name(struct periods *periods, struct period_key key, const char *label)
{
    char number[16];
    snprintf(number, sizeof number, "%u", ++periods->dumps);
    label = *label ? label : number;
    uint32_t index = intern(&periods->named, &key, sizeof key, NULL);
    array_extend(&periods->name_ids, index + 1)[index] =
        intern(&periods->names, label, strlen(label), NULL);
}

static struct part *part_for(const struct periods *periods, struct parts *parts,
                             struct period_key key)
{
    uint32_t index = interner_find(&periods->named, &key, sizeof key);
    return index == INTERNER_ABSENT ? NULL : &parts->list.items[periods->name_ids.items[index]];
}

void periods_write(const struct periods *periods, struct encoder *encoder)
{
    struct parts parts = {0};
    for (uint32_t i = 0; i < interner_count(&periods->names); i++)
        array_push(&parts.list)->name = copy_string(interner_key(&periods->names, i));
    for (size_t i = 0; i < periods->shares.count; i++) {
        const struct period_share *share = &periods->shares.items[i];
        struct part *own = part_for(periods, &parts, share->key);
        struct part *shared =
            part_for(periods, &parts, (struct period_key){.period = share->key.period});
        if (own)
            *array_push(&own->spans) = share->span;
        if (shared && shared != own)
            *array_push(&shared->spans) = share->span;
    }
    parts_write(&parts, encoder);
    parts_free(&parts);
}

void periods_free(struct periods *periods)
{
    free(periods->shares.items);
    free(periods->name_ids.items);
    interner_free(&periods->named);
    interner_free(&periods->names);
}
