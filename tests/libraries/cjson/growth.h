/* A kernel that reshapes a cJSON document: an array of objects. */
#ifndef LIBRARIES_GROWTH_H
#define LIBRARIES_GROWTH_H

#include <um/sidecars/cjson.h>

/* Gives entry i a member "notes", with the entry's name, the round and a list of i % 4 squares.
 * Then deletes the entry's second member. The first is its name. */
UM_KERNEL void json_annotate(size_t i, cJSON *root, int round);

#endif
