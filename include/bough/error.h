/* How libbough reports failure.
 *
 * A function that can fail takes a struct bough_error, returns false or NULL, and leaves one
 * line in it: what went wrong, where, and what to do. Running out of memory is the exception:
 * it prints a line and ends the process. Sizes read from files are bounded before they are used. */
#ifndef BOUGH_ERROR_H
#define BOUGH_ERROR_H

#define BOUGH_API __attribute__((visibility("default")))

struct bough_error {
    char message[1024];
};

#endif
