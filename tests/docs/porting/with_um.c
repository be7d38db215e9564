/* The ported samples of docs/porting.md do what the page says. */
#include "jagged.um.h"
#include "support/assertions.h"

TidyTest(porting, a_mirror_replaces_the_copies) {
    float first[] = {1}, second[] = {2, 3};
    Jagged *host = &(Jagged){2, (int[]){1, 2}, (float *[]){first, second}};

    Jagged *device = um_mirror(host);
    um_launch(scale_row, host->n_rows, device, 2);
    um_pull(device);
    um_delete(device);

    cr_assert(first[0] == 2 && second[0] == 4 && second[1] == 6);
}

TidyTest(porting, the_constructor_replaces_the_allocations) {
    const int n = 3;

    int *lengths = um_new_array(int, n);
    for (int i = 0; i < n; i++) lengths[i] = i + 1;
    Jagged *jagged = um_new(Jagged, .n_rows = n, .lengths = lengths);
    jagged->rows[2][2] = 5;

    um_launch(scale_row, n, jagged, 2);
    um_sync();
    cr_assert(jagged->rows[2][1] == 0 && jagged->rows[2][2] == 10);

    um_delete(jagged);
}
