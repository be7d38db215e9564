/* What the model believes of memory. Every side is indexed by host address, and is zero until it is
 * written. */
#ifndef SEQUENCES_SIDES_H
#define SEQUENCES_SIDES_H

#include <stddef.h>
#include <stdint.h>

typedef enum side {
    HOST,   /* the host's bytes */
    AGREED, /* the host's bytes as of their last push or pull */
    DEVICE, /* the mirror's bytes, with the host pointers that a pull should make of its pointers */
    RAW,    /* the mirror's bytes as they are */
    VISITS, /* marks that a survey leaves */
    SIDE_COUNT
} side;

void side_read(side from, uintptr_t address, void *bytes, size_t size);
void side_write(side to, uintptr_t address, const void *bytes, size_t size);
void side_copy(side to, side from, uintptr_t address, size_t size);
void side_clear(side to, uintptr_t address, size_t size);

/* For unsigned values of up to 8 bytes. */
uint64_t load(side from, uintptr_t address, size_t size);
void store(side to, uintptr_t address, size_t size, uint64_t value);

/* The offset of the first byte that differs, or `size`. */
size_t side_mismatch(side from, uintptr_t address, const void *bytes, size_t size);

void sides_forget(void);

#endif
