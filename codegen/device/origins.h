/* Where each value of the reached code may come from. It errs towards too much.
 *
 * The parts of an object are told apart, so that a struct may hold both a constant's address and a
 * mirror's. The order of statements is not taken into account. */
#ifndef UMGEN_DEVICE_ORIGINS_H
#define UMGEN_DEVICE_ORIGINS_H

#include "device/terms.h"

/* All the terms that the kernels reach. */
term_list find_origins(device_build *build);

/* If it takes just the lowest bits of its first operand, a mask of them; otherwise 0. */
uint64_t low_bits_taken(const term *by);

/* Whether it is the distance between two addresses. */
bool is_distance(LLVMValueRef value);

/* Whether it makes of its operand a number that is no address, and yet depends on all of it. */
bool is_scrambled(const term *by, size_t operand);

#endif
