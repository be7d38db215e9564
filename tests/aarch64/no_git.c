/* Takes the place of libgit2, with which Criterion only prints differences. Under qemu, loading the
 * real one would be half of each test's time. */
int git_libgit2_init(void) {
    return 1;
}

int git_libgit2_shutdown(void) {
    return 0;
}

int git_diff_buffers(void) {
    return -1;
}
