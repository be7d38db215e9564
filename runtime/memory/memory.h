/* Blocks of memory in every space, and the record of which are alive. Thread-safe, except that a
 * block belongs to one thread at a time. */
#ifndef UM_MEMORY_MEMORY_H
#define UM_MEMORY_MEMORY_H

#include "memory/records.h"

typedef struct block_request {
    um_site site;
    const um_type *type; /* of the elements, or of the first object */
    um_space space;      /* never UM_SPACE_DEFAULT */
    int device;
    size_t size, align; /* size may be 0 */
    block_role role;
    attachment *attached;
    size_t spare; /* room to grow into */
    bool is_lone; /* one struct and no array, so another such may start at its end */
} block_request;

/* The memory is dirty, and the device has finished with its last use. Blocks whose type has no
 * UM_HAS_LINKS share no page with those that have. Two blocks never start at one address, and the
 * end of one that is not lone lies in its own slot. A failure for lack of memory gives the request,
 * the live bytes and the largest types. */
um_status block_allocate(const block_request *request, block *made);

/* The same for a small ROLE_ARRAY, where a slot is at hand. Otherwise it gives NULL and records no
 * failure, so it needs no current call. */
char *block_allocate_quickly(um_site site, const um_type *type, size_t size, um_space space,
                             int device, bool is_lone);

/* Whether its start is also the end of another block, live or deleted. Both are then lone. */
bool block_follows_another(const block *asked);

/* Deletes a live or lost block, without its attachment. It neither fails nor touches the memory. */
void block_delete(const block *doomed, um_site site);

/* Whether the block can have that size with no move, and would not be mostly waste. */
bool block_can_resize(const block *asked, size_t size);

/* Changes the size if it can. A change back to the size that it had before always can. */
bool block_resize(block *resized, size_t size);

/* Ends a block_hold, by the block's start. */
void block_let_go(const void *start);

/* Whether these bytes, of which the first shares a page with a live block or is not um's, all lie
 * in one of um's pinned allocations. */
bool memory_is_pinned(const char *start, size_t size);

/* backend_advise, for advice that ends with the blocks on those pages. */
um_status memory_advise(int device, const page_run *runs, size_t count, um_advice advice);

/* The library at that address is being unloaded. Blocks of its types keep only their remains. */
void memory_forget_library(const void *address);

/* ---- Memory tools: ASan, valgrind and compute-sanitizer ---- */

bool memory_has_tool(void);

/* Turns valgrind's reports for this thread off, and on again, around reads of undefined bytes. */
void memory_tool_hush(bool is_hushed);

/* Has the host's tools allow or refuse some bytes. */
void memory_tool_show(char *start, size_t size);
void memory_tool_hide(char *start, size_t size);

/* Has the tools allow only these parts of a block with an attachment, which are sorted and do not
 * touch; or all of it again. The device has finished with the block. */
void block_restrict(const block *of, const span *parts, size_t count);
void block_expose(const block *of);

/* ---- Hooks ---- */

/* Every trim calls release, which empties a cache and returns the bytes that it freed. */
void memory_on_trim(size_t (*release)(void));

/* Has `last_look` called at exit while blocks can still be read, if any was ever made. Set once,
 * from a constructor. */
void memory_before_exit(void (*last_look)(void));

/* For whatever is about to make the first block. */
void memory_watch_exit(void);

#endif
