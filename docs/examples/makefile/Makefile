# Builds the particle simulation against an installed um, without CMake.
#
#   PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make     for the GPU too, where nvcc is on the path
#   make NVCC=                                    for the host back end alone

ifneq ($(shell pkg-config --exists um && echo found),found)
$(error pkg-config does not find um; set PKG_CONFIG_PATH to PREFIX/lib/pkgconfig)
endif

MODEL = ../particles
vpath %.c $(MODEL)
CFLAGS ?= -O2 -g -Wall
OBJECTS = main.o tally.o world.o

include $(shell pkg-config --variable=makefile um)
KERNEL_OBJECTS := $(call um_generate,world,$(MODEL)/world.h,$(MODEL)/transport.c)

particles: $(OBJECTS) $(KERNEL_OBJECTS)
	$(CC) $(LDFLAGS) -o $@ $^ $(UM_LIBS)

$(OBJECTS): $(UM_DIR)/world.stamp
$(OBJECTS): $(MODEL)/tally.h

.PHONY: clean
clean:
	$(RM) -r particles $(OBJECTS) $(UM_DIR)
