/* "Filling my array of device pointers segfaults": the host writes to device memory. */
#include "scenes.h"
#include "stories.um.h"

void rows(bool is_cured) {
    static int3 first[123];
    static int3 second[15];
    static int3 third[10];
    int3 *row_starts[] = {first, second, third};
    int lengths[] = {123, 15, 10};
    char *names[] = {"hull", "deck", "mast"};
    Mesh mesh = {3, lengths, row_starts, names};

    Mesh *on_device = um_mirror(&mesh);
    if (!on_device) return;
    if (!is_cured) on_device->rows[0] = first;
    um_launch(label_rows, 3, on_device);
    um_pull(on_device);
    for (int i = 0; i < 3; i++) {
        const int3 last = mesh.rows[i][lengths[i] - 1];
        printf("%s ends in %d, '%c'\n", names[i], last.x, last.y);
    }
    um_delete(on_device);
}
