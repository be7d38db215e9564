#include "nursery/sites.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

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

um_status sites_find(const um_kernel_site *told, const kernel_site **found) {
    kernel_site wanted = {.is_extended = told->type.flags & UM_MADE_EXTENDED_,
                          .module = told->kernel->module,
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
