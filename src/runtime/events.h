/* Spells a word out as the events that a machine would have had, given the word before it. */
#ifndef BOUGH_RUNTIME_EVENTS_H
#define BOUGH_RUNTIME_EVENTS_H

#include "runtime/definitions.h"

/* The word of a thread that is in code that is not instrumented. */
enum { OUTSIDE_WORD = 1 };

/* How control got from the end of one path to the start of the next. */
enum link {
    LINK_NONE,
    LINK_CALL,
    LINK_RETURN,
    LINK_CALLBACK, /* A return and then a call. Where from, only the call stack knows. */
    LINK_UNWIND,   /* An exception or a longjmp. */
};

struct events {
    enum link link;
    struct step steps[2 * MAX_PATH_ARCS + 1];
    uint32_t count, trailing;
};

/* A callback has no events: go by way of its call's staying word instead. */
void events_between(uint32_t before, uint32_t word, struct events *events);

/* For a word that ends at a call, the word that stays at that call; otherwise OUTSIDE_WORD. */
uint32_t staying_word(uint32_t word);
/* The id of the site of that call. */
uint32_t call_site_of(uint32_t word);
bool ends_at_return(uint32_t word);
bool in_same_function(uint32_t word, uint32_t other);

#endif
