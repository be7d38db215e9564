/* Keeps parts from moving objects with a UM_FINI while a kernel's deletion may run one. */
#ifndef UM_MIRROR_PART_HOOKS_H
#define UM_MIRROR_PART_HOOKS_H

#include "mirror/part.h"

/* Kernels may have moved such objects across the part's edge, to or from a deleted block. Half of
 * that move would end an object twice, or never. Only a walk of the device's graph tells what a
 * deletion owns, and a push makes none; so this goes by types. */
um_status part_refuse_hooks(const part *state, const mirror *of);

#endif
