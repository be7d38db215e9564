# Builds the particle simulation against an installed um, without CMake.
#
#   PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make     for the GPU too, where nvcc is on the path
#   make NVCC=                                    for the host back end alone

SOURCES = ../particles
vpath %.c $(SOURCES)

ifneq ($(shell pkg-config --exists um && echo found),found)
$(error pkg-config does not find um; set PKG_CONFIG_PATH to PREFIX/lib/pkgconfig)
endif

UMGEN := $(shell pkg-config --variable=umgen um)
NVCC := $(shell command -v nvcc)
NVCCFLAGS ?= -O2
CFLAGS ?= -O2 -g -Wall
INCLUDES := -I. -I$(SOURCES) $(shell pkg-config --cflags um)
LIBRARIES := $(shell pkg-config --libs um) -Wl,-rpath,$(shell pkg-config --variable=libdir um)
OBJECTS = main.o tally.o world.o transport.o world.um.o

ifneq ($(NVCC),)
CUDA_HOME ?= $(dir $(realpath $(NVCC)))..
UMGENFLAGS = --cuda
OBJECTS += world.um.cu.o
LIBRARIES += -L$(CUDA_HOME)/lib64 -lcudart_static -lstdc++ -lpthread -ldl -lrt
endif

.PHONY: all clean
all: particles

particles: $(OBJECTS)
	$(CC) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# umgen leaves an unchanged output as it is, so a stamp records when it last ran.
umgen.stamp: $(SOURCES)/world.h $(SOURCES)/transport.c
	$(UMGEN) $(UMGENFLAGS) $(CPPFLAGS) $(INCLUDES) -MF umgen.d -MT $@ \
	    --source $(SOURCES)/transport.c $(SOURCES)/world.h --cc $(CC) -- $(CFLAGS)
	touch $@
world.um.h world.um.c world.um.cu: umgen.stamp ;

# The first --source hands over its statics, should a kernel need any.
transport.o: private CPPFLAGS += -include world.um.1.h

%.o: %.c world.um.h
	$(CC) $(CPPFLAGS) $(INCLUDES) $(CFLAGS) -MMD -MP -c -o $@ $<

world.um.cu.o: world.um.cu
	$(NVCC) -std=c++17 $(CPPFLAGS) $(INCLUDES) $(NVCCFLAGS) -MMD -MP -c -o $@ $<

clean:
	$(RM) particles umgen.stamp um_stdbool.h world.um.* *.o *.d

-include $(wildcard *.d)
