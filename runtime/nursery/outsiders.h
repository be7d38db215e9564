/* A launch with a mirror makes its blocks there, even those that it links from a graph of um's
 * blocks. Such a graph is an outsider, and its link would dangle once the mirror lets go. The
 * caller holds the keepers' lock, or has settled the keeper. */
#ifndef UM_NURSERY_OUTSIDERS_H
#define UM_NURSERY_OUTSIDERS_H

#include "nursery/nursery.h"

typedef struct outsider {
    const char *root;
    const um_type *seen_as; /* until it is first searched */
} outsider;
typedef VECTOR(outsider) outsider_list;

/* Adds those among the arguments of a launch. */
um_status outsiders_note(outsider_list *all, const um_type *type, const char *arguments);

/* Fails if one has a followed pointer to a young block of that nursery, or an older one; with
 * only_fields, just for a field that owns it. Forgets those that have none. */
um_status outsiders_refuse(outsider_list *all, nursery *newest, bool only_fields);

#endif
