/* For a test program with a main of its own. */
#ifndef UM_SUPPORT_RUNNER_H
#define UM_SUPPORT_RUNNER_H

/* Returns the exit status. Each test gets a fork of this process, which must therefore have started
 * no thread, and called neither um nor CUDA. */
int run_tests(int argc, char **argv);

#endif
