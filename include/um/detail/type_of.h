/* From the type of a pointer p to what umgen wrote about its target. Not for use by hand.
 *
 *   UM_ROOT_TYPE_(p)          its um_type; NULL for um_pages; an error for void and the undescribed
 *   UM_TYPE_OF_(p, 1)         the same, but NULL for void
 *   UM_POINTEE_(p)            declares um_depth, which is 1 for a T ** and so on, and um_pointee:
 *                             the um_type of T if that is a described struct, and otherwise NULL
 *   UM_WRITABLE_(p)           the type of p without the target's qualifiers
 *   UM_AS_WRITABLE_(p, x)     the void pointer x as that type
 *   UM_CONTEXT_TYPE_(p)       const C * if the graph's annotations name one context C; or void's
 *   UM_CONTEXT_ID_(p)         its um_type.id; 0 for void; UM_UNKNOWN_ID_ if no annotation knows it
 *
 * None evaluates p. A call gives its caller's argument to one of the next five, and to nothing
 * else. They report a slip once, and leave a variable on which the others find no fault.
 *
 *   UM_POINTER_(name, p)      declares name as the value of p, which must be a pointer
 *   UM_NULLABLE_(name, p)     the same, where p may also be a null pointer constant
 *   UM_ROOT_(name, p)         as UM_POINTER_, where the target must be complete
 *   UM_TYPED_(name, T)        declares name as a null pointer to T, which must be complete
 *   UM_OBJECT_(name, T)       the same without T's qualifiers; UM_AT_(name) is *name
 *   UM_RESULT_(name, x)       the pointer x; after a slip in name, one that suits any variable */
#ifndef UM_DETAIL_TYPE_OF_H
#define UM_DETAIL_TYPE_OF_H

#include <um/detail/builtin_types.h>
#include <um/detail/descriptor.h>

#define UM_UNKNOWN_ID_ UINT64_MAX

#define UM_UNDESCRIBED_                                                                            \
    "um: this type was never described: add UM_TYPE(T); to a header that um_generate lists, and "  \
    "include its .um.h"
#define UM_NO_POINTER_ "um: this call takes a pointer: give the address of the object"
#define UM_VOID_ROOT_ "um: a void * does not say what it points to: cast it to its real type"

#ifdef __cplusplus
#include <um/detail/type_of_cxx.h>
#else
#include <um/detail/type_of_c.h>
#endif

#endif
