/* What the parts of an expression are, and how each reaches the memory that it reads. */
#ifndef UMGEN_MODEL_PLACES_H
#define UMGEN_MODEL_PLACES_H

#include "model/syntax.h"

/* How a place in memory is reached. */
typedef struct route {
    const syntax *start; /* a pointer, or a variable */
    bool is_through_pointer;
    bool is_unbounded; /* by an index or a cast that no array's size limits */
} route;

bool is_kind(const syntax *node, enum CXCursorKind kind, size_t parts);
bool is_unary(const syntax *node, const char *sign);
bool is_array(const syntax *node);
bool is_address(const syntax *node);

/* The operand of a[i] or a + i that is the address. */
size_t address_side(const syntax *node);

const syntax *last_part(const syntax *node);

/* "um_impl_up" or "um_impl_context" for what UM_UP and UM_CONTEXT expand to; otherwise NULL. */
const char *finder_of(const syntax *node);

/* An element of a vector. It has no address, so it is no place, and the whole vector is read. */
bool is_lane(const syntax *node);

/* A member, an element or a pointer's target. */
bool is_place(const syntax *node);

/* An array whose size limits its index; one of size 1 or less may be a trailing array. */
bool is_bounded(const syntax *array);

route route_from_address(const syntax *node, route so_far);
route route_to_place(const syntax *node, route so_far);

/* Whether a value lies in the graph, or for an address, whether it came from there. */
bool is_from_graph(const syntax *node);

/* The walk vouches for the whole of what these point to. */
bool is_vouched_for(const syntax *pointer);

/* Each C file has its own copy of one, and the generated file's would never change. */
bool is_static_variable(CXCursor declaration);

bool is_changing_global(const syntax *node);
bool is_readable_value(const syntax *node);
const char *field_name(const syntax *node);
bool names_any(const table *fields, const syntax *node);

/* Whether all that it reads and points to was reached through the graph. A pull evaluates such
 * things in a copy; anything else has the host's addresses. */
bool is_all_from_graph(const table *outward, const syntax *node);

bool is_null(const syntax *node);

/* Whether it is a + i, i + a or a - i. */
bool is_step(const syntax *node);

/* A struct that is only a value, such as a function's result. */
bool is_temporary(const syntax *node);

/* Whether it has a compound literal, or an array in such a struct. Neither would outlive a macro's
 * statement expression around it. */
bool has_short_lived_part(const syntax *node);

/* Whether it is a call, or an atomic load, that surely reads through each address that it gets. */
bool reads_through_arguments(const syntax *node);

#endif
