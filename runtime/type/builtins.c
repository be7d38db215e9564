/* The descriptors of the types that need no UM_TYPE. */
#include "type/type.h"

/* The vectors' layouts, without <vector_types.h>. The first two digits of an id tell the element,
 * and the last how many there are: 5 and 6 stand for four, and dim3's 0 for three. */
/* clang-format off */
#define LANE(id) \
    ((id) < 120 ? 1U : (id) < 140 ? 2U : (id) < 160 || (id) / 10 == 20 || (id) == 220 ? 4U : 8U)
#define VECTOR_SIZE(id) ((size_t)LANE(id) * ((id) % 10 == 0 ? 3 : (id) % 10 < 4 ? (id) % 10 : 4))
#define VECTOR_ALIGN(id) \
    ((id) % 10 == 6 ? 32 : (id) % 10 % 3 == 0 ? LANE(id) : \
     VECTOR_SIZE(id) < 16 ? VECTOR_SIZE(id) : 16)

#define LAYOUT(number, bytes, alignment) \
    .id = (number), .fingerprint = (number), .size = (bytes), .head = (bytes), .align = (alignment)
#define DATA(text, number, bytes, alignment) \
    [number] = &(const um_type){.name = (text), LAYOUT(number, bytes, alignment)},
#define NUMBER(T, id, unused) DATA((id) == UM_BOOL_ID_ ? "bool" : #T, id, sizeof(T), _Alignof(T))
#define VECTOR(T, id, unused) DATA(#T, id, VECTOR_SIZE(id), VECTOR_ALIGN(id))

__extension__ const um_type *const type_builtins[UM_LAST_BUILTIN_ID_ + 1] = {
    [UM_FUNCTION_ID_] = &(const um_type){
        .name = "function pointer", .kind = UM_KIND_FUNCTION, .flags = UM_HAS_LINKS | UM_HAS_HOLES,
        LAYOUT(UM_FUNCTION_ID_, sizeof(um_any_fn *), _Alignof(um_any_fn *))},
    DATA("void", UM_VOID_ID_, 1, 1)
    UM_NUMBERS_(NUMBER, ~)
    UM_VECTORS_(VECTOR, ~)
};
/* clang-format on */
