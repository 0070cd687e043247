/* Puts the blame for a crash on the user's code that was running, in one line, and ends bough with
 * the status of any other failure. */
#ifndef BOUGH_PLUGINS_CRASHES_H
#define BOUGH_PLUGINS_CRASHES_H

/* Between the two, this thread runs the code of `name`. */
void user_code_begin(const char *name);
void user_code_end(void);

#endif
