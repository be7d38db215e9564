/* A kernel may use all of an array that a kernel has made, whatever its words say. So where a push
 * would leave such a block less room than it had, it keeps the whole as retired room.
 *
 * Unless the block is um's, the host may have replaced it by a shorter one at the same address. The
 * room that only the device is known to have is then in doubt, and no pull writes there. */
#ifndef UM_MIRROR_MADE_ROOMS_H
#define UM_MIRROR_MADE_ROOMS_H

#include "mirror/survey.h"

/* Adds those rooms to a revision that is otherwise complete. The survey of a part, if there is one,
 * meets those that only the part uses, so that its push clears them as a whole one does. */
um_status made_rooms_keep(mirror *of, revision *change, survey *part);

/* Whether a kernel may have made the room of an edge in the mirror's table. It lies where kernels
 * make blocks, unless a push has moved it to join a range that it touches on the host. */
static inline bool room_is_made(const mirror *of, const edge *room) {
    return space_extent(&of->space, edge_offset(room))->has_been_nursery ||
           visited_has(&of->made_arrays, (uintptr_t)of, (uintptr_t)room->target);
}

/* How many bytes at the end of a room are in doubt. Retired room has that in place of a slot. */
static inline size_t room_in_doubt(const edge *room) {
    return edge_is_retired(room) && room->type->kind != UM_KIND_TAIL ? room->slot : 0;
}

/* Whether the host may have another block at that offset of the room. */
static inline bool is_in_doubtful_room(const edge *room, size_t offset) {
    const size_t doubted = room_in_doubt(room), lead = offset - edge_offset(room);
    return doubted > 0 && lead > 0 && lead >= room->room - doubted;
}

#endif
