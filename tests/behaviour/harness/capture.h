/* What a piece of code, or a whole life of a process, writes on stderr. */
#ifndef HARNESS_CAPTURE_H
#define HARNESS_CAPTURE_H

/* The text lasts until the next call. */
const char *stderr_of(void (*code)(void));

/* The same in a child that exits afterwards, with status 0. Only for a test that has not called um,
 * since the child of a process that uses a GPU cannot. */
const char *stderr_of_child(void (*code)(void));

#endif
