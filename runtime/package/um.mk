# um for GNU Make:
#
#   include $(shell pkg-config --variable=makefile um)
#   KERNEL_OBJECTS := $(call um_generate,NAME,HEADERS,SOURCES,KERNELS)
#   $(OBJECTS): $(UM_DIR)/NAME.stamp
#   app: $(OBJECTS) $(KERNEL_OBJECTS)
#   	$(CC) $(LDFLAGS) -o $@ $^ $(UM_LIBS)
#
# um_generate runs umgen, and gives the objects of the generated files, the SOURCES and the KERNELS.
# It uses CC, CPPFLAGS and CFLAGS, and for KERNELS also NVCCFLAGS. This file adds um's include paths
# to CPPFLAGS. Set these before it is included, or on the command line:
#
#   UM_DIR         the folder for all that it makes
#   NVCC           by default the one on the path; empty builds nothing for the GPU
#   UM_ARCH        nvcc's flags for the GPUs to build for
#   UM_CUDA_LIBS   the CUDA runtime
#   UMGENFLAGS     further options for umgen

um_nvcc := $(dir $(lastword $(MAKEFILE_LIST)))um_nvcc.sh
PKG_CONFIG ?= pkg-config
UM_DIR ?= um_generated
UM_ARCH ?= -arch=sm_75
NVCCFLAGS ?= -O2
ifeq ($(origin NVCC),undefined)
NVCC := $(shell command -v nvcc)
endif

# nvcc tells where its libraries are.
um_cuda_folders = $(shell $(NVCC) --dryrun x.o 2>&1 | sed -n 's/^.. LIBRARIES=//p' | head -n 1)
UM_CUDA_LIBS ?= $(um_cuda_folders) -lcudart_static -lstdc++ -lpthread -ldl -lrt

UMGEN := $(shell $(PKG_CONFIG) --variable=umgen um)
UM_CFLAGS := -I$(UM_DIR) $(shell $(PKG_CONFIG) --cflags um)
um_libs := $(shell $(PKG_CONFIG) --libs um) -Wl,-rpath,$(shell $(PKG_CONFIG) --variable=libdir um)
UM_LIBS = $(um_libs) $(if $(NVCC),$(UM_CUDA_LIBS))
override CPPFLAGS += $(UM_CFLAGS)

# A variable such as CC may hold a launcher and flags too.
um_program = $(lastword $(filter-out -%,$1))

# nvcc needs only these of the C compiler's flags, since umgen writes the definitions into its file.
um_includes = $(filter -I%,$(subst -I ,-I,$(subst -isystem,-I,$(strip $(CPPFLAGS) $(CFLAGS)))))

# umgen needs only the names of the macros that nvcc alone is given.
um_open := (
um_nvcc_words = $(subst =, ,$(subst $(um_open), ,$(subst ",,$(subst ',,$(NVCCFLAGS)))))
um_nvcc_macros = $(filter -D%,$(subst -D ,-D,$(strip $(um_nvcc_words))))

# In all of these, $1 is NAME. umgen leaves an unchanged file alone, so a stamp says when it last ran.
define um_umgen_rule
$(UM_DIR)/$1.stamp: $2 $3 $4 $(UMGEN)
	$$(UMGEN) -o $(UM_DIR) --name $1 -MF $(UM_DIR)/$1.d -MT $$@ --cc $$(call um_program,$$(CC)) \
	    $(if $(NVCC),--cuda --nvcc $(call um_program,$(NVCC)) \
	        $$(addprefix --nvcc-flag=,$$(UM_ARCH) $$(um_nvcc_macros))) \
	    $$(UMGENFLAGS) $2 $(3:%=-s %) $(4:%=-k %) -- $$(filter -%,$$(CC)) $$(CPPFLAGS) $$(CFLAGS)
	touch $$@
endef

# The next object. Those of the SOURCES come first, and so have the numbers that umgen gives them.
um_next = $(UM_DIR)/$1.um.$(words . $(um_objects))

define um_c_rule
$(um_next).o: $(UM_DIR)/$1.stamp
	$$(CC) $$(CPPFLAGS) $$(CFLAGS) $(if $3,-include $(um_next).h) -MMD -MP -c -o $$@ $2
um_objects += $(um_next).o
endef

define um_cuda_rule
$(um_next).o: $(UM_DIR)/$1.stamp
	sh $(um_nvcc) $$(NVCC) -std=c++17 $$(UM_ARCH) $$(um_includes) $$(NVCCFLAGS) -MMD -MP -c $2 -o $$@
um_objects += $(um_next).o
endef

# None of the rules becomes the default goal.
um_generate = $(strip \
    $(eval um_goal := $(.DEFAULT_GOAL)) \
    $(eval um_objects :=) \
    $(eval $(um_umgen_rule)) \
    $(foreach um_file,$3,$(eval $(call um_c_rule,$1,$(um_file),has_statics))) \
    $(foreach um_file,$(filter-out %.cu,$4) $(UM_DIR)/$1.um.c, \
        $(eval $(call um_c_rule,$1,$(um_file),))) \
    $(if $(NVCC),$(eval $(call um_cuda_rule,$1,$(UM_DIR)/$1.um.cu))) \
    $(eval -include $(wildcard $(UM_DIR)/$1.d $(um_objects:.o=.d))) \
    $(eval .DEFAULT_GOAL := $(um_goal)) \
    $(um_objects))
