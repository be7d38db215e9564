/* Takes the place of libgit2, with which Criterion prints differences for assertions that these
 * tests do not use. The real one brings twenty libraries, whose mappings each test's process
 * would copy and whose destructors it would run. */
int git_libgit2_init(void) {
    return 1;
}

int git_libgit2_shutdown(void) {
    return 0;
}

int git_diff_buffers(void) {
    return -1;
}
