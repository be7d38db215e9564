/* What libum lends to libum_mpi, which is released with it. Not installed. */
#ifndef UM_PACK_FOR_MPI_H
#define UM_PACK_FOR_MPI_H

#include "port.h"

/* All but `call` act for the current call, and record their failures in it. */
typedef struct um_services {
    um_status (*call)(um_site site, const char *name, um_status (*body)(void *state), void *state);
    __attribute__((format(printf, 2, 3))) um_status (*fail)(um_status, const char *format, ...);
    const char *(*cause)(void);

    /* Memory that stays warm from call to call. It may give more than is asked for. */
    um_status (*borrow)(char **bytes, size_t *size);
    void (*give_back)(char *bytes, size_t size);

    um_status (*pack_to)(const um_type *type, const void *root, const um_options *options,
                         image_port *sink);
    um_status (*pack_bytes)(const um_type *type, const void *root, const um_options *options,
                            char **bytes, size_t *size);
    um_status (*unpack_from)(const um_type *type, image_port *source, const um_options *options,
                             char **root);
    um_status (*unpack_bytes)(const um_type *type, const char *bytes, size_t size,
                              const um_options *options, char **root);
} um_services;

UM_API const struct um_services *um_impl_services(void);

#endif
