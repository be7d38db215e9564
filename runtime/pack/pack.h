/* Packs and unpacks for the current call. */
#ifndef UM_PACK_PACK_H
#define UM_PACK_PACK_H

#include "pack/port.h"

um_status pack_to(const um_type *type, const void *root, const um_options *options,
                  image_port *sink);

/* The bytes come from malloc. */
um_status pack_bytes(const um_type *type, const void *root, const um_options *options, char **bytes,
                     size_t *size);

/* A failure may leave some of the source unread. */
um_status unpack_from(const um_type *type, image_port *source, const um_options *options,
                      char **root);
um_status unpack_bytes(const um_type *type, const char *bytes, size_t size,
                       const um_options *options, char **root);

#endif
