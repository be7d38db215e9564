/* The places in kernels that make and delete blocks, as the host knows them. The caller holds the
 * keepers' lock. */
#ifndef UM_NURSERY_SITES_H
#define UM_NURSERY_SITES_H

#include "type/type.h"

/* It lasts as long as the process. */
typedef struct kernel_site {
    const char *kernel;
    um_site place;
    const um_type *type; /* that is made; or what a deleted pointer leads to, which may be NULL */
    bool is_extended;
    bool has_conditions; /* as type_has_conditions tells */
    bool is_unloaded;
    unsigned lists; /* as site_lists tells of the type */
    const um_module *module;
    const um_recipe *recipes;
    struct kernel_site *next;
} kernel_site;

um_status sites_find(const um_kernel_site *told, const kernel_site **found);

/* The types of its kernels' sites become bytes. */
void sites_forget_module(const um_module *module);
extern unsigned sites_unloads; /* counts those calls */

/* NULL if the kernel's module does not describe that type. */
const um_recipe *recipe_for(const um_kernel *kernel, uint64_t id);

/* An array of bare pointers does not tell whether it owns their targets, so this asks the fields of
 * the site's um_generate that have arrays of that type. If they disagree, it must be all NULL. */
um_status site_judge_array(const kernel_site *site, const um_type *item, const char *items,
                           size_t size, bool *has_views);

/* "the kernel grow at step.c:12". */
void site_describe(const kernel_site *site, text *out);

#endif
