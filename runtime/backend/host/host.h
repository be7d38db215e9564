/* The host platform: one device with one stream, whose kernels are their CPU twins. */
#ifndef UM_BACKEND_HOST_HOST_H
#define UM_BACKEND_HOST_HOST_H

#include "backend/platform.h"

extern const platform_calls host_platform;

#endif
