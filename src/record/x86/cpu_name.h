/* The name of the processor that this runs on. */
#ifndef BOUGH_RECORD_X86_CPU_NAME_H
#define BOUGH_RECORD_X86_CPU_NAME_H

/* Free the result. */
char *cpu_name(void);

#endif
