/* How much room a device pointer into a mirror has. Few programs ask, so the table is made when
 * one first does. Launches on several threads may be the first at once. */
#include <stdlib.h>

#include "mirror/mirror.h"

static um_status fill_table(const graph *in, rooms *table) {
    range_list ranges = {0};
    um_status status = ranges_of(in, RANGES_BY_OFFSET, &ranges);
    if (status == UM_OK) status = VECTOR_RESERVE(table->spans, ranges.count);
    for (size_t i = 0; status == UM_OK && i < ranges.count; i++)
        rooms_add(table->spans.at, &table->spans.count,
                  (span){ranges.at[i].key, range_room(in, &ranges.at[i])});
    VECTOR_RELEASE(ranges);
    return status == UM_OK ? rooms_finish(table) : status;
}

static void destroy_table(rooms *table) {
    if (table) rooms_release(table);
    free(table);
}

static um_status make_table(mirror *of) {
    rooms *table = calloc(1, sizeof *table);
    if (!table) return fail_no_memory();
    rooms *none = NULL;
    const um_status status = fill_table(&of->plan->graph, table);
    if (status != UM_OK || !atomic_compare_exchange_strong(&of->rooms, &none, table))
        destroy_table(table);
    return status;
}

um_status mirror_find_room(const copy_record *record, const char *address, size_t *room) {
    mirror *of = (mirror *)record;
    if (!atomic_load(&of->rooms)) TRY(make_table(of));
    size_t offset = 0;
    const span *range = image_offset(&of->map, (uintptr_t)address, &offset)
                            ? rooms_find(atomic_load(&of->rooms), offset)
                            : NULL;
    *room = range ? range->offset + range->size - offset : 0;
    return UM_OK;
}

void mirror_forget_rooms(mirror *of) {
    destroy_table(atomic_exchange(&of->rooms, NULL));
}
