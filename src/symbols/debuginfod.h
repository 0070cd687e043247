/* Files fetched by build id from the servers in DEBUGINFOD_URLS. Without that variable nothing is
 * loaded or asked. */
#ifndef BOUGH_SYMBOLS_DEBUGINFOD_H
#define BOUGH_SYMBOLS_DEBUGINFOD_H

/* These return a descriptor, or -1. */
int fetch_debug_file(const char *build_id);
int fetch_source_file(const char *build_id, const char *path);

#endif
