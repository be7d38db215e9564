/* Takes the place of libgit2, with which Criterion prints differences for assertions that these
 * tests do not use. The real one reads the system's certificates in each test's process, which is
 * half of most tests' time. */
int git_libgit2_init(void) {
    return 1;
}

int git_libgit2_shutdown(void) {
    return 0;
}

int git_diff_buffers(void) {
    return -1;
}
