/* From the type of a pointer p to what umgen wrote about its target. Not for use by hand.
 *
 *   UM_ROOT_TYPE_(p)          its um_type; NULL for um_pages; an error for void and the undescribed
 *   UM_TYPE_OF_(p, 1)         the same, but NULL for void
 *   UM_WRITABLE_(p)           the type of p without the target's qualifiers; UM_SAME_(p) with them
 *   UM_CONTEXT_TYPE_(p)       const C * if the graph's annotations name one context C; or void's
 *   UM_CONTEXT_ID_(p)         its um_type.id; 0 for void; UM_UNKNOWN_ID_ if no annotation knows it
 *
 * These declare name, so that UM_BY_(name) points to a um_caller. Nothing so far evaluates p.
 *
 *   UM_CALLER_(name)          with no type
 *   UM_CALLER_ON_(name, p, v) with UM_TYPE_OF_(p, v)
 *   UM_DELETER_OF_(name, p)   with the depth of any p, and a type only for a described struct
 *
 * A call gives its caller's argument to one of the next five, and to nothing else: a second copy,
 * even in a sizeof, would define any label or tag in it again. They report a slip once, and leave a
 * variable on which the others find no fault.
 *
 *   UM_POINTER_(name, p)      declares name as the value of p, which must be a pointer
 *   UM_NULLABLE_(name, p)     the same, where p may also be a null pointer constant
 *   UM_ROOT_(name, p)         as UM_POINTER_, where the target must be complete: UM_AT_(name)
 *   UM_TYPED_(name, T)        declares name as a null pointer to T, which must be complete
 *   UM_OBJECT_(name, T)       the same without T's qualifiers; UM_SPELT_(name) has them
 *
 * These keep a slip from drawing a second error.
 *
 *   UM_GUARDED_(UM_BY_TYPE_(T) x)  x, which the compiler skips, if it can, after a slip in T
 *   UM_LIKE_(name, x)              the void pointer x as the type of name
 *   UM_RESULT_(name, P, x)         ends a call with x as a P, or after a slip as any pointer
 *   UM_SPACE_FOR_(name, space)     the space, for an object whose type may have taken its place
 *   UM_AFTER_ROOT_(name, T, v, x)  declares v as x, a T that may have changed places with the root
 *   UM_BYTES_(p, n, x, y)          declares p and n as an address and a size, which may be swapped
 *   UM_IF_ENOUGH_(..., f)          within UM_GUARDED_, the function f of a launch; or else one
 *                                  error, and something that takes anything */
#ifndef UM_DETAIL_TYPE_OF_H
#define UM_DETAIL_TYPE_OF_H

#include <um/detail/builtin_types.h>
#include <um/detail/entry.h>

#define UM_UNKNOWN_ID_ UINT64_MAX

#define UM_UNDESCRIBED_                                                                            \
    "um: this type was never described: add UM_TYPE(T); to a header that um_generate lists, and "  \
    "include its .um.h"
#define UM_NO_POINTER_ "um: this call takes a pointer: give the address of the object"
#define UM_TOO_FEW_                                                                                \
    "um: too few arguments: a launch takes the kernel, a count or a shape, and then each of the "  \
    "kernel's arguments but the index"
#define UM_SWAPPED_ "um: these arguments are in the wrong order: a pointer and a number are swapped"
#define UM_VOID_ROOT_ "um: a void * does not say what it points to: cast it to its real type"

#ifdef __cplusplus
#include <um/detail/type_of_cxx.h>
#else
#include <um/detail/type_of_c.h>
#endif

#endif
