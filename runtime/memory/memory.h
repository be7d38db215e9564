/* Blocks of memory in every space, and the record of which are alive. Thread-safe, except that a
 * block belongs to one thread at a time. */
#ifndef UM_MEMORY_MEMORY_H
#define UM_MEMORY_MEMORY_H

#include <um/um.h>

typedef enum block_role {
    ROLE_ARRAY,    /* block_count objects */
    ROLE_EXTENDED, /* one object, with room for its trailing array */
    ROLE_CLONE,    /* this and the rest have an attachment */
    ROLE_MIRROR,
    ROLE_ANNEX, /* more of a mirror, whose attachment it shares; no block of its own to users */
    ROLE_PAGES
} block_role;

/* The head of what a verb keeps about a block, on the host heap. The verb owns it. */
typedef struct attachment {
    void (*release)(struct attachment *self, um_site site); /* um_delete calls it */
    size_t count;                                           /* what um_count gives */
} attachment;

typedef struct block_request {
    um_site site;
    const um_type *type; /* of the elements, or of a clone's or mirror's root */
    um_space space;      /* never UM_SPACE_DEFAULT */
    int device;
    size_t size, align; /* size may be 0 */
    block_role role;
    attachment *attached;
    size_t spare; /* room to grow into */
    bool is_lone; /* one struct and no array, so another block may start at its end */
} block_request;

/* A handle, good until the block is deleted. */
typedef struct block {
    char *start;
    size_t size; /* as asked for */
    struct block_record *record;
    struct slot_run *run;
    um_space space;
    int device;
} block;

typedef enum block_state {
    BLOCK_FOREIGN, /* not um's memory */
    BLOCK_LIVE,
    BLOCK_DELETED, /* and not yet used again */
    BLOCK_LOST,    /* live when its device was reset */
    BLOCK_VACANT   /* um's memory, but no block's; the handle is not filled in */
} block_state;

/* What an element adds to the size of a ROLE_ARRAY. An empty struct takes a byte, to be counted. */
static inline size_t element_size(const um_type *type) {
    return type->size ? type->size : 1;
}

/* The memory is dirty, and the device has finished with its last use. Blocks whose type has no
 * UM_HAS_LINKS share no page with those that have. Two blocks never start at one address, and the
 * end of one that is not lone lies in its own slot. A failure for lack of memory gives the request,
 * the live bytes and the largest types. */
um_status block_allocate(const block_request *request, block *made);

/* The same for a small ROLE_ARRAY, where a slot is at hand. Otherwise it gives NULL and records no
 * failure, so it needs no current call. */
char *block_allocate_quickly(um_site site, const um_type *type, size_t size, um_space space,
                             int device, bool is_lone);

/* Deletes a live or lost block, without its attachment. It neither fails nor touches the memory. */
void block_delete(const block *doomed, um_site site);

/* Whether the block can have that size with no move, and would not be mostly waste. */
bool block_can_resize(const block *asked, size_t size);

/* Changes the size if it can. A change back to the size that it had before always can. */
bool block_resize(block *resized, size_t size);

/* While a block is held it is not resized in place, and its slot is not used again, so block_find
 * goes on telling whether it was deleted. The holder lets go by its start. */
static inline void block_hold(const block *held);
static inline bool block_is_held(const block *asked);
void block_let_go(const void *start);

/* The block whose slot holds address, which may lie in the slack past its size. Takes no lock. */
static inline block_state block_find(const void *address, block *found);

/* Whether a ROLE_ARRAY that is live or lost starts there. */
static inline bool block_find_array(const void *address, block *found);

/* Starts to fetch what block_find will read. */
static inline void block_prefetch(const void *address);

/* Sites outlast the library that they name. So does the type of a deleted block, which has
 * only its name, id, size and alignment left. */
static inline const um_type *block_type(const block *of);
static inline size_t block_count(const block *array);
static inline block_role block_role_of(const block *of);
static inline attachment *block_attachment(const block *of); /* of a live or lost block; or NULL */
static inline um_site block_made_at(const block *of);
static inline um_site block_deleted_at(const block *of);

/* One bit that a verb may borrow during its call. Returns what it was; new blocks have it clear. */
static inline bool block_mark(const block *marked, bool value);

/* ---- Memory tools: ASan, valgrind and compute-sanitizer ---- */

typedef struct span {
    size_t offset, size;
} span;

bool memory_has_tool(void);

/* Turns valgrind's reports for this thread off, and on again, around reads of undefined bytes. */
void memory_tool_hush(bool is_hushed);

/* Has the tools allow only these parts of a block with an attachment, which are sorted and do not
 * touch; or all of it again. The device has finished with the block. */
void block_restrict(const block *of, const span *parts, size_t count);
void block_expose(const block *of);

/* ---- Calls to upper layers ---- */

/* um_trim, and an allocation about to fail, call release, which returns the bytes that it freed. */
void memory_on_trim(size_t (*release)(void));

/* Has `last_look` called at exit while blocks can still be read, if any was ever made. Set once,
 * from a constructor. */
void memory_before_exit(void (*last_look)(void));

#include "memory/records.h"

#endif
