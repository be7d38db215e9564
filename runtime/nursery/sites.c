#include "nursery/sites.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "walk/scan.h"

static kernel_site *sites;

const um_recipe *recipe_for(const um_kernel *kernel, uint64_t id) {
    const um_recipe *found = kernel->recipes;
    while (found->type && found->id != id) found++;
    return found->type ? found : NULL;
}

static const char *builtin_name(uint64_t id) {
#define NAME(T, number, unused) {number, #T},
    static const struct {
        uint64_t id;
        const char *name;
    } names[] = {{UM_BOOL_ID_, "bool"},
                 {UM_FUNCTION_ID_, "function pointer"},
                 UM_NUMBERS_(NAME, ~) UM_VECTORS_(NAME, ~)};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].id == id) return names[i].name;
    return "void";
}

/* NULL for lack of memory. */
static const um_type *builtin_type(um_made_as told) {
    const bool is_function = told.id == UM_FUNCTION_ID_;
    return type_keep(&(um_type){.name = builtin_name(told.id),
                                .kind = is_function ? UM_KIND_FUNCTION : UM_KIND_DATA,
                                .flags = is_function ? UM_HAS_LINKS | UM_HAS_HOLES : 0,
                                .size = told.size,
                                .head = told.size,
                                .align = told.align,
                                .id = told.id,
                                .fingerprint = told.id});
}

static const um_made_as bytes = {UM_VOID_ID_, 1, 1, 0, 0};

static um_status find_type(const um_kernel *kernel, um_made_as told, const um_type **found) {
    const um_recipe *recipe = recipe_for(kernel, told.id);
    *found =
        recipe && (told.size > 0 || recipe->type->kind == UM_KIND_STRUCT) ? recipe->type : NULL;
    if (!*found && told.size == 0 && told.depth == 0) return UM_OK;
    *found = *found ? type_keep(*found) : builtin_type(told.size > 0 ? told : bytes);
    for (unsigned i = 0; i < told.depth; i++) *found = um_impl_pointer_to(*found, false);
    return *found ? UM_OK : fail_no_memory();
}

/* What fields say of the arrays of one type: either, both or none. */
enum { LISTS_OWN = 1, LISTS_BORROW = 2 };

static bool is_pointer(const um_type *type) {
    return type && type_is(type, KINDS_RELOCATED | KIND_BIT(DEVICE));
}

/* For the elements of one field. Where only the inner pointers borrow, neither answer is right. */
static unsigned judge_list(const um_type *words, const um_type *bare) {
    unsigned found = LISTS_OWN;
    for (bool is_outer = true; is_pointer(words) && is_pointer(bare); is_outer = false) {
        if (!link_owns(words) && found == LISTS_OWN) found = LISTS_BORROW | !is_outer * LISTS_OWN;
        words = words->element;
        bare = bare->element;
    }
    return words && !is_pointer(words) && words->id == bare->id ? found : 0;
}

static unsigned find_lists(const um_type *type, const um_type *item) {
    if (!type) return 0;
    unsigned found = find_lists(type->otherwise, item);
    for (size_t i = 0; i < type->active_count; i++) found |= find_lists(type->fields[i].type, item);
    if (!is_pointer(type)) return found | find_lists(type->element, item);
    return is_pointer(type->element)
               ? judge_list(type->element, item) | find_lists(type->element, item)
               : 0;
}

static unsigned find_all_lists(const um_recipe *each, const um_type *item) {
    unsigned found = 0;
    for (; item && type_has_no_word(item) && each->type; each++)
        found |= find_lists(each->type, item);
    return found;
}

um_status site_judge_array(const kernel_site *site, const um_type *item, const char *items,
                           size_t size, bool *has_views) {
    *has_views = false;
    if (site->is_unloaded) return UM_OK;
    const unsigned lists = item == site->type ? site->lists : find_all_lists(site->recipes, item);
    *has_views = lists & LISTS_BORROW;
    for (size_t at = 0; *has_views && lists & LISTS_OWN && at + item->size <= size;
         at += item->size)
        if (scan_pointer(items + at))
            return fail(UM_ERROR_UNSUPPORTED,
                        "some fields' arrays of %s own their targets and others do not, so nothing "
                        "tells whether this one does; clear it first",
                        item->name);
    return UM_OK;
}

um_status sites_find(const um_kernel_site *told, const kernel_site **found) {
    kernel_site wanted = {.is_extended = told->type.flags & UM_MADE_EXTENDED_,
                          .module = told->kernel->module,
                          .recipes = told->kernel->recipes,
                          .next = sites};
    TRY(find_type(told->kernel, told->type, &wanted.type));
    const char *kernel = told->kernel->name;
    for (*found = sites; *found; *found = (*found)->next)
        if ((*found)->place.line == told->line && (*found)->type == wanted.type &&
            (*found)->is_extended == wanted.is_extended && (*found)->module == wanted.module &&
            !(*found)->is_unloaded && strcmp((*found)->kernel, kernel) == 0 &&
            strcmp((*found)->place.file, told->file) == 0)
            return UM_OK;
    kernel_site *made = malloc(sizeof *made + strlen(kernel) + strlen(told->file) + 2);
    if (!made) return fail_no_memory();
    char *name = (char *)(made + 1), *file = stpcpy(name, kernel) + 1;
    stpcpy(file, told->file);
    wanted.kernel = name;
    wanted.has_conditions = wanted.type && type_has_conditions(wanted.type);
    wanted.lists = find_all_lists(wanted.recipes, wanted.type);
    wanted.place = (um_site){file, told->line};
    *made = wanted;
    *found = sites = made;
    return UM_OK;
}

unsigned sites_unloads;

void sites_forget_module(const um_module *module) {
    static const um_type remains = {
        .name = "void", .size = 1, .head = 1, .align = 1, .id = UM_VOID_ID_};
    sites_unloads++;
    for (kernel_site *each = sites; each; each = each->next) {
        if (each->module != module) continue;
        each->is_unloaded = true;
        if (each->type && each->type->kind != UM_KIND_DATA) each->type = &remains;
    }
}

void site_describe(const kernel_site *site, text *out) {
    text_add(out, "the kernel %s at %s:%d", site->kernel, site->place.file, site->place.line);
}
