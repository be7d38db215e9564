# um_generate(<target> HEADERS <header>... [SOURCES <file>...] [KERNELS <file>...]
#             [BASE_DIR <directory>] [NO_NVCC])
#
# Runs umgen on the headers with the target's flags, adds the generated files, the SOURCES and the
# KERNELS to the target, builds the kernels for the GPU where nvcc is found, and links um::um.
include_guard(GLOBAL)
cmake_policy(PUSH)
cmake_policy(VERSION 3.22)

# Leaves UM_NVCC, UM_CUDA_INCLUDE_DIRS, UM_CUDART_* and UM_CUDA_ARCHITECTURES in the cache, once.
function(_um_find_nvcc)
    if(DEFINED CACHE{UM_NVCC})
        return()
    endif()
    find_package(CUDAToolkit 12 QUIET)
    if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
        message(STATUS "um: nvcc was not found, so kernels run on the CPU only")
        return()
    endif()

    # PTX runs on any GPU whose driver is as new as the toolkit; this machine's get machine code too.
    set(architectures 75-virtual)
    if(CUDAToolkit_VERSION_MAJOR LESS 13)
        set(architectures 60-virtual)
    endif()
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
        OUTPUT_VARIABLE present ERROR_QUIET TIMEOUT 20)
    execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" --list-gpu-code OUTPUT_VARIABLE known)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" present "${present}")
    foreach(capability IN LISTS present)
        string(REPLACE "." "" number ${capability})
        if(known MATCHES "sm_${number}\n")
            list(APPEND architectures ${number}-real)
        endif()
    endforeach()
    list(REMOVE_DUPLICATES architectures)

    set(UM_NVCC "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE INTERNAL "")
    set(UM_CUDA_INCLUDE_DIRS "${CUDAToolkit_INCLUDE_DIRS}" CACHE INTERNAL "")
    set(UM_CUDA_ARCHITECTURES "${architectures}" CACHE INTERNAL "")
    set(UM_CUDART_STATIC "${CUDA_cudart_static_LIBRARY}" CACHE INTERNAL "")
    set(UM_CUDART_SHARED "${CUDA_cudart_LIBRARY}" CACHE INTERNAL "")
endfunction()

# Turns CMake's spelling of GPU architectures into nvcc's.
function(_um_architecture_flags target result)
    get_property(architectures TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
    foreach(fallback "${CMAKE_CUDA_ARCHITECTURES}" "$ENV{CUDAARCHS}" "${UM_CUDA_ARCHITECTURES}")
        if("${architectures}" STREQUAL "")
            set(architectures "${fallback}")
        endif()
    endforeach()
    set(flags "")
    foreach(entry IN LISTS architectures)
        if(entry MATCHES "^(all|all-major|native)$")
            list(APPEND flags -arch=${entry})
        elseif(entry MATCHES "^([0-9]+[af]?)(-real|-virtual)?$")
            set(number ${CMAKE_MATCH_1})
            if(NOT CMAKE_MATCH_2 STREQUAL "-virtual")
                list(APPEND flags -gencode=arch=compute_${number},code=sm_${number})
            endif()
            if(NOT CMAKE_MATCH_2 STREQUAL "-real")
                list(APPEND flags -gencode=arch=compute_${number},code=compute_${number})
            endif()
        elseif(entry)
            message(FATAL_ERROR "um_generate: '${entry}' is no CUDA architecture; give numbers "
                "such as 80 or 90-real, or one of native, all and all-major")
        endif()
    endforeach()
    set(${result} ${flags} PARENT_SCOPE)
endfunction()

# Gives umgen's options for one of the SOURCES, and has the compiler include the header with which
# that file hands over its statics.
function(_um_describe_source target file statics result)
    set(lines "-s\n${file}\n")
    foreach(pair COMPILE_DEFINITIONS:-D INCLUDE_DIRECTORIES:-I COMPILE_OPTIONS: COMPILE_FLAGS:)
        string(REGEX MATCH "(.*):(.*)" pair ${pair})
        set(property ${CMAKE_MATCH_1})
        set(lead "\n--source-flag=${CMAKE_MATCH_2}")
        get_property(values SOURCE "${file}" TARGET_DIRECTORY ${target} PROPERTY ${property})
        if(property STREQUAL "COMPILE_FLAGS")
            separate_arguments(values UNIX_COMMAND "${values}")
        endif()
        list(FILTER values EXCLUDE REGEX "\\.um\\.[0-9]+\\.h")
        # Pasted into a generator expression, their commas and angle brackets would be its syntax.
        string(MD5 key "${file} ${property}")
        set_property(TARGET ${target} PROPERTY _UM_${key} "${values}")
        set(values "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},_UM_${key}>>")
        string(APPEND lines "$<$<NOT:$<STREQUAL:$<JOIN:${values},>,>>:${lead}$<JOIN:${values},${lead}>>\n")
    endforeach()
    set_property(SOURCE "${file}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
        "$<$<STREQUAL:$<TARGET_PROPERTY:NAME>,${target}>:-include${statics}>")
    set(${result} "${lines}" PARENT_SCOPE)
endfunction()

# umgen sees a program's own bool only in the files that it reads.
function(_um_spare_own_bools target)
    get_target_property(home ${target} SOURCE_DIR)
    get_target_property(files ${target} SOURCES)
    list(FILTER files INCLUDE REGEX "^[^$]*\\.c$")
    foreach(file IN LISTS files)
        cmake_path(ABSOLUTE_PATH file BASE_DIRECTORY "${home}")
        set(found "")
        if(EXISTS "${file}")
            file(STRINGS "${file}" found REGEX "^(typedef.*[ }]|} *)bool *;")
        endif()
        if(found)
            set_property(SOURCE "${file}" TARGET_DIRECTORY ${target} APPEND PROPERTY
                COMPILE_DEFINITIONS UM_STDBOOL=0)
        endif()
    endforeach()
endfunction()

# Gives umgen's options for the GPUs that the SOURCES are built for. They need compute 7.0.
function(_um_describe_gpus target result)
    _um_architecture_flags(${target} flags)
    list(TRANSFORM flags REPLACE "_[3-6][0-9]" "_70")
    list(REMOVE_DUPLICATES flags)
    if(NOT flags)
        set(flags -arch=sm_75)
    endif()
    if(CMAKE_CUDA_HOST_COMPILER)
        list(APPEND flags "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
    endif()
    # The KERNELS may test a macro that only nvcc is given.
    string(REGEX MATCHALL "(^| )-D *[A-Za-z_0-9]+" macros "${CMAKE_CUDA_FLAGS}")
    string(REPLACE " " "" macros "${macros}")
    list(APPEND flags ${macros})
    list(TRANSFORM flags PREPEND --nvcc-flag=)
    list(JOIN flags "\n" lines)
    set(${result} "${lines}\n" PARENT_SCOPE)
endfunction()

# Writes own_lines, and then the flags with which the target compiles C, one to a line.
function(_um_write_flags target stem files own_lines)
    set(path "${stem}.flags")
    _um_spare_own_bools(${target})
    set(number 0)
    foreach(file IN LISTS files)
        math(EXPR number "${number} + 1")
        _um_describe_source(${target} "${file}" "${stem}.um.${number}.h" lines)
        string(APPEND own_lines "${lines}")
    endforeach()
    separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS}")
    list(JOIN flags "\n" lines)
    foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
        string(TOUPPER ${config} name)
        separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS_${name}}")
        list(JOIN flags "\n" more)
        string(REPLACE ">" "$<ANGLE-R>" more "${more}")
        string(APPEND lines "\n$<$<CONFIG:${config}>:${more}>")
    endforeach()
    # Such as GCC's directory with omp.h.
    foreach(directory IN LISTS CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES)
        string(APPEND lines "\n-idirafter${directory}")
    endforeach()
    set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
    set(directories "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
    set(standard "$<TARGET_PROPERTY:${target},C_STANDARD>")
    set(extensions "$<TARGET_PROPERTY:${target},C_EXTENSIONS>")
    set(dialect "$<IF:$<OR:$<STREQUAL:${extensions},>,$<BOOL:${extensions}>>,gnu,c>")
    # um asks for C11 at least.
    set(year "$<IF:$<IN_LIST:${standard},90$<SEMICOLON>99>,11,${standard}>")
    set(year "$<IF:$<IN_LIST:c_std_23,$<TARGET_PROPERTY:${target},COMPILE_FEATURES>>,23,${year}>")
    get_property(more TARGET ${target} PROPERTY COMPILE_FLAGS)
    separate_arguments(more UNIX_COMMAND "${more}")
    list(JOIN more "\n" more)
    file(GENERATE OUTPUT "${path}" CONTENT "${own_lines}
--
$<$<BOOL:${year}>:-std=${dialect}${year}>
${more}
$<$<NOT:$<STREQUAL:${definitions},>>:-D$<JOIN:${definitions},\n-D>>
$<$<NOT:$<STREQUAL:${directories},>>:-I$<JOIN:${directories},\n-I>>
${lines}
$<JOIN:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,\n>
" CONDITION $<COMPILE_LANGUAGE:C> TARGET ${target})
endfunction()

# As target_link_libraries(PRIVATE), which would refuse a target that is also linked without keywords.
function(_um_link_privately target)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${ARGN})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
        foreach(item IN LISTS ARGN)
            set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
                "$<LINK_ONLY:${item}>")
        endforeach()
    endif()
endfunction()

# An installed shared library can be linked without um, so it passes um on only where that was found.
function(_um_link_runtime target)
    get_target_property(type ${target} TYPE)
    set(passed um::um)
    if(type STREQUAL "SHARED_LIBRARY")
        set(passed $<BUILD_INTERFACE:um::um> $<INSTALL_INTERFACE:$<TARGET_NAME_IF_EXISTS:um::um>>)
    endif()
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES um::um)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${passed})
endfunction()

# Also for a project that has enabled CUDA: the target's users may not have. An installed target names
# what um-config.cmake finds on its user's machine.
function(_um_link_cuda_runtime target)
    get_property(runtime TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY)
    string(TOUPPER "${runtime}" runtime)
    if(runtime STREQUAL "NONE")
        _um_link_privately(${target} stdc++)
    elseif(runtime STREQUAL "SHARED" OR NOT UM_CUDART_STATIC)
        _um_link_privately(${target}
            "$<BUILD_INTERFACE:${UM_CUDART_SHARED}>$<INSTALL_INTERFACE:um::cudart>" stdc++)
    else()
        _um_link_privately(${target}
            "$<BUILD_INTERFACE:${UM_CUDART_STATIC}>$<INSTALL_INTERFACE:um::cudart_static>"
            stdc++ pthread dl rt)
    endif()
endfunction()

# Compiles <stem>.um.cu to <stem>.um.cu.o, for a project that has not enabled CUDA. enable_language
# cannot be called from a function.
function(_um_run_nvcc target stem)
    _um_architecture_flags(${target} flags)
    separate_arguments(own_flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
    if(CMAKE_CUDA_HOST_COMPILER)
        list(APPEND flags -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
    endif()
    cmake_path(GET stem FILENAME name)
    string(REPLACE " " "\\ " escaped "${stem}.um.cu.o") # nvcc leaves the rule's target as it is
    add_custom_command(OUTPUT "${stem}.um.cu.o"
        COMMAND sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/um_nvcc.sh"
            "${UM_NVCC}" -std=c++17 -O2 -lineinfo -Xcompiler=-fPIC ${flags} ${own_flags}
            "-I$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,;-I>"
            -MD -MF "${stem}.um.cu.d" -MT "${escaped}" -c "${stem}.um.cu" -o "${stem}.um.cu.o"
        DEPENDS "${stem}.um.cu" "${stem}.flags"
        DEPFILE "${stem}.um.cu.d"
        COMMENT "Building the kernels of ${name} with nvcc"
        COMMAND_EXPAND_LISTS VERBATIM)

    get_target_property(type ${target} TYPE)
    if(type STREQUAL "OBJECT_LIBRARY") # which passes on only what CMake compiled
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
            "$<BUILD_INTERFACE:${stem}.um.cu.o>")
    endif()
endfunction()

# The generated file includes the KERNELS, so it takes the place of those in CUDA C++, with their
# source properties.
function(_um_replace_cuda_files target generated kernels)
    get_target_property(home ${target} SOURCE_DIR)
    get_target_property(listed ${target} SOURCES)
    set(kept "")
    foreach(entry IN LISTS listed)
        cmake_path(ABSOLUTE_PATH entry BASE_DIRECTORY "${home}" NORMALIZE OUTPUT_VARIABLE path)
        if(NOT path MATCHES "\\.cu$" OR NOT path IN_LIST kernels)
            list(APPEND kept "${entry}")
        endif()
    endforeach()
    set_property(TARGET ${target} PROPERTY SOURCES "${kept}")

    set(cuda_files "${kernels}")
    list(FILTER cuda_files INCLUDE REGEX "\\.cu$")
    foreach(file IN LISTS cuda_files)
        foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FLAGS)
            get_property(own SOURCE "${file}" TARGET_DIRECTORY ${target} PROPERTY ${property})
            if("${own}" STREQUAL "")
                continue()
            endif()
            set(is_shared TRUE)
            foreach(other IN LISTS kernels)
                get_property(its SOURCE "${other}" TARGET_DIRECTORY ${target} PROPERTY ${property})
                if(NOT "${its}" STREQUAL "${own}")
                    set(is_shared FALSE)
                endif()
            endforeach()
            list(GET cuda_files 0 first)
            if(is_shared AND file STREQUAL first)
                _um_add_to_source(${target} "${generated}" ${property} "${own}")
            elseif(NOT is_shared)
                message(WARNING "um_generate: the ${property} of ${file} are not used, since nvcc "
                    "compiles the KERNELS of one call together; set them on the target, or give "
                    "that file a call of its own")
            endif()
        endforeach()
    endforeach()
endfunction()

# Adds to a property of a generated file, which may have a path for each configuration.
function(_um_add_to_source target file property value)
    set(paths "${file}")
    foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES)
        string(REPLACE $<CONFIG> ${config} path "${file}")
        list(APPEND paths "${path}")
    endforeach()
    list(REMOVE_DUPLICATES paths)
    set_property(SOURCE ${paths} TARGET_DIRECTORY ${target} APPEND PROPERTY ${property} "${value}")
endfunction()

# um needs C++17. The target's other files keep the standard that they have.
function(_um_raise_standard target file)
    set(standard "")
    foreach(language CXX CUDA) # for want of the second, CMake takes the first
        get_target_property(chosen ${target} ${language}_STANDARD)
        if(chosen)
            set(standard ${chosen})
        endif()
    endforeach()
    if(standard MATCHES "^(98|03|11|14)$" OR (NOT standard AND CMAKE_CUDA_STANDARD_DEFAULT LESS 17))
        _um_add_to_source(${target} "${file}" COMPILE_OPTIONS -std=c++17)
    endif()
endfunction()

# Whether CMake can compile the target's CUDA files, and does so with nvcc.
function(_um_has_cuda_language target result)
    get_target_property(home ${target} BINARY_DIR)
    get_directory_property(compiler DIRECTORY "${home}" DEFINITION CMAKE_CUDA_COMPILER_ID)
    string(COMPARE EQUAL "${compiler}" NVIDIA is_nvcc)
    set(${result} ${is_nvcc} PARENT_SCOPE)
endfunction()

# With separable compilation only nvlink reports some of um's refusals, and it does not look at code
# that stays PTX. The device link may be that of a user with the same architectures.
function(_um_link_machine_code target)
    get_property(is_separable TARGET ${target} PROPERTY CUDA_SEPARABLE_COMPILATION)
    get_property(architectures TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
    if(NOT is_separable OR NOT architectures MATCHES "^(([0-9]+[af]?)-virtual;?)+$")
        return()
    endif()
    set(flag "-gencode=arch=compute_${CMAKE_MATCH_2}$<COMMA>code=sm_${CMAKE_MATCH_2}")
    list(JOIN architectures + own)
    set(is_alike "$<STREQUAL:$<JOIN:$<TARGET_PROPERTY:CUDA_ARCHITECTURES>,+>,${own}>")
    target_link_options(${target} PUBLIC "$<BUILD_INTERFACE:$<${is_alike}:$<DEVICE_LINK:${flag}>>>")
endfunction()

# Puts um_nvcc.sh before the target's other launchers, of which RULE_LAUNCH_COMPILE would come first.
function(_um_add_launcher target)
    set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/um_nvcc.sh")
    get_target_property(home ${target} BINARY_DIR)
    get_property(rule TARGET ${target} PROPERTY RULE_LAUNCH_COMPILE)
    if(NOT rule)
        get_property(rule DIRECTORY "${home}" PROPERTY RULE_LAUNCH_COMPILE) # or the global one
    endif()
    get_property(launcher TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER)
    if("${rule}${launcher}" MATCHES "um_nvcc\\.sh")
        return()
    elseif(rule) # which is the shell's text, and may start with NAME=VALUE
        set_property(TARGET ${target} PROPERTY RULE_LAUNCH_COMPILE "sh \"${script}\" env ${rule}")
    else()
        set_property(TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER sh "${script}" ${launcher})
    endif()
endfunction()

# Prepares the target to compile the generated file as it does its other CUDA files.
function(_um_adopt_cuda_file target generated kernels)
    _um_replace_cuda_files(${target} "${generated}" "${kernels}")
    _um_raise_standard(${target} "${generated}")
    get_property(architectures TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
    if("${architectures}" STREQUAL "") # as where the target came before the language
        set_property(TARGET ${target} PROPERTY CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
    endif()
    _um_link_machine_code(${target})
    _um_add_launcher(${target})
endfunction()

# A custom command serves only the targets of its own directory.
function(_um_build_from_afar target step files)
    add_custom_target(${step} DEPENDS ${files})
    get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
    get_property(steps TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
    foreach(earlier IN LISTS libraries steps)
        if(TARGET "${earlier}")
            add_dependencies(${step} ${earlier})
        endif()
    endforeach()
    add_dependencies(${target} ${step})
endfunction()

# Runs at the directory's end, when the project has set up the target and enabled its languages. The
# last three are the CUDA variables as they were at the call.
function(_um_finish target stem sources kernels is_for_gpu architectures flags host_compiler)
    set(gpu_lines "")
    set(for_gpu "")
    if(is_for_gpu)
        # umgen writes it, but leaves it alone when only the SOURCES have changed.
        set(for_gpu "${stem}.um.cu")
        add_custom_command(OUTPUT "${for_gpu}" COMMAND true DEPENDS "${stem}.stamp" COMMENT "")
        _um_has_cuda_language(${target} has_language)
        if(has_language)
            _um_adopt_cuda_file(${target} "${for_gpu}" "${kernels}")
        else()
            set(CMAKE_CUDA_ARCHITECTURES "${architectures}")
            set(CMAKE_CUDA_FLAGS "${flags}")
            set(CMAKE_CUDA_HOST_COMPILER "${host_compiler}")
            _um_run_nvcc(${target} "${stem}")
            string(APPEND for_gpu .o)
        endif()
        _um_link_cuda_runtime(${target})
        _um_describe_gpus(${target} gpu_lines)
    endif()
    _um_write_flags(${target} "${stem}" "${sources}" "${gpu_lines}")

    set(built "${stem}.stamp" ${for_gpu})
    get_target_property(home ${target} SOURCE_DIR)
    if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
        cmake_path(GET stem FILENAME name)
        _um_build_from_afar(${target} ${name}_umgen "${built}")
        set(built ${for_gpu})
        set_source_files_properties("${stem}.um.c" ${built} TARGET_DIRECTORY ${target}
            PROPERTIES GENERATED ON)
    endif()
    target_sources(${target} PRIVATE ${built})
endfunction()

function(_um_check_arguments target)
    if(NOT TARGET ${target})
        message(FATAL_ERROR "um_generate: '${target}' is not a target; call add_executable or "
            "add_library first")
    endif()
    get_target_property(type ${target} TYPE)
    if(type MATCHES "INTERFACE_LIBRARY|UTILITY")
        message(FATAL_ERROR "um_generate: '${target}' compiles nothing; use a library or a program")
    endif()
    if(arg_UNPARSED_ARGUMENTS OR NOT arg_HEADERS)
        message(FATAL_ERROR "um_generate: write um_generate(${target} HEADERS x.h... "
            "[SOURCES s.c...] [KERNELS k.c...] [BASE_DIR dir] [NO_NVCC])")
    endif()
    if(NOT CMAKE_C_COMPILER_LOADED)
        message(FATAL_ERROR "um_generate: the generated code is C; add C to the project's LANGUAGES")
    endif()
endfunction()

# Gives absolute paths. One that a custom command makes need not exist yet.
function(_um_locate list)
    set(paths "")
    foreach(path IN LISTS ${list})
        cmake_path(ABSOLUTE_PATH path NORMALIZE)
        get_source_file_property(is_generated "${path}" GENERATED)
        cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${path}" is_in_build)
        if(NOT EXISTS "${path}" AND NOT is_generated AND NOT is_in_build)
            message(FATAL_ERROR "um_generate: ${path} does not exist")
        endif()
        list(APPEND paths "${path}")
    endforeach()
    list(REMOVE_DUPLICATES paths)
    set(${list} "${paths}" PARENT_SCOPE)
endfunction()

# Gives a header's path from a folder, or else its name; without the extension.
function(_um_stem_from folder header result)
    cmake_path(GET header FILENAME stem)
    cmake_path(IS_PREFIX folder "${header}" NORMALIZE is_inside)
    if(folder AND is_inside)
        file(RELATIVE_PATH stem "${folder}" "${header}")
    endif()
    string(REGEX REPLACE "\\.[^./]*$" "" stem "${stem}")
    set(${result} "${stem}" PARENT_SCOPE)
endfunction()

# Gives what umgen puts before ".um.h" for each header. Headers that would share a name are named from
# the folder that holds them all.
function(_um_name_headers headers base result)
    set(wanted "")
    foreach(header IN LISTS headers)
        _um_stem_from("${base}" "${header}" stem)
        list(APPEND wanted "${stem}")
    endforeach()
    set(stems "")
    foreach(header stem IN ZIP_LISTS headers wanted)
        set(name "${stem}")
        cmake_path(GET header PARENT_PATH shared)
        foreach(rival rivals_stem IN ZIP_LISTS headers wanted)
            if(rivals_stem STREQUAL stem AND NOT rival STREQUAL header)
                cmake_path(IS_PREFIX shared "${rival}" is_inside)
                while(NOT is_inside)
                    cmake_path(GET shared PARENT_PATH shared)
                    cmake_path(IS_PREFIX shared "${rival}" is_inside)
                endwhile()
                _um_stem_from("${shared}" "${header}" name)
            endif()
        endforeach()
        list(APPEND stems "${name}")
    endforeach()
    set(${result} "${stems}" PARENT_SCOPE)
endfunction()

# All the calls on a target write to one folder.
function(_um_claim_names target headers stems)
    foreach(header stem IN ZIP_LISTS headers stems)
        get_property(owner TARGET ${target} PROPERTY "_UM_HEADER_${stem}")
        if(owner AND NOT owner STREQUAL header)
            message(FATAL_ERROR "um_generate: ${owner} and ${header} would both give ${stem}.um.h; "
                "give a BASE_DIR from which their paths differ, or rename one")
        endif()
        set_property(TARGET ${target} PROPERTY "_UM_HEADER_${stem}" "${header}")
    endforeach()
endfunction()

function(um_generate target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "NO_NVCC" "BASE_DIR" "HEADERS;SOURCES;KERNELS")
    _um_check_arguments(${target})
    _um_locate(arg_HEADERS)
    _um_locate(arg_SOURCES)
    _um_locate(arg_KERNELS)
    _um_locate(arg_BASE_DIR)

    # Each call on a target makes a module of its own, whose headers may include the earlier ones'.
    get_property(earlier TARGET ${target} PROPERTY _UM_STAMPS)
    list(LENGTH earlier number)
    set(name ${target})
    if(earlier)
        string(APPEND name _more${number})
    endif()
    set(directory "${CMAKE_CURRENT_BINARY_DIR}/um_generated/${target}")
    get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(has_configurations)
        string(APPEND directory /$<CONFIG>)
    endif()
    set(stem "${directory}/${name}")
    set_property(TARGET ${target} APPEND PROPERTY _UM_STAMPS "${stem}.stamp")

    set(arguments -o "${directory}" --name ${name} -MF "${stem}.d" -MT "${stem}.stamp")
    list(APPEND arguments --cc "${CMAKE_C_COMPILER}")
    set(written "${stem}.um.c")
    set(sources "${stem}.um.c" ${arg_SOURCES})
    set(number 0)
    foreach(file IN LISTS arg_SOURCES)
        math(EXPR number "${number} + 1")
        list(APPEND written "${stem}.um.${number}.h")
    endforeach()
    if(arg_BASE_DIR)
        list(APPEND arguments --base-dir "${arg_BASE_DIR}")
    endif()
    _um_name_headers("${arg_HEADERS}" "${arg_BASE_DIR}" stems)
    _um_claim_names(${target} "${arg_HEADERS}" "${stems}")
    foreach(header IN LISTS stems)
        list(APPEND written "${directory}/${header}.um.h" "${directory}/${header}.um.${name}.origin")
    endforeach()
    foreach(file IN LISTS arg_KERNELS)
        list(APPEND arguments -k "${file}")
        if(NOT file MATCHES "\\.cu$")
            list(APPEND sources "${file}")
        endif()
    endforeach()

    get_target_property(has_cuda um::um UM_CUDA)
    if(has_cuda)
        _um_find_nvcc()
    endif()
    set(is_for_gpu FALSE)
    if(has_cuda AND UM_NVCC)
        target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${UM_CUDA_INCLUDE_DIRS}>")
        if(NOT arg_NO_NVCC AND NOT UM_NO_NVCC)
            set(is_for_gpu TRUE)
            list(APPEND arguments --cuda --nvcc "${UM_NVCC}")
        endif()
    endif()

    # umgen leaves an unchanged file alone, so a stamp says when it last ran.
    add_custom_command(OUTPUT "${stem}.stamp" BYPRODUCTS ${written}
        COMMAND um::umgen ${arguments} ${arg_HEADERS} "@${stem}.flags"
        COMMAND "${CMAKE_COMMAND}" -E touch "${stem}.stamp"
        DEPENDS um::umgen "${stem}.flags" ${arg_HEADERS} ${arg_SOURCES} ${arg_KERNELS} ${earlier}
        DEPFILE "${stem}.d"
        COMMENT "Describing the types and kernels of ${name} with umgen"
        VERBATIM)
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _um_finish ${target} [==[${stem}]==]
        [==[${arg_SOURCES}]==] [==[${arg_KERNELS}]==] ${is_for_gpu}
        [==[${CMAKE_CUDA_ARCHITECTURES}]==] [==[${CMAKE_CUDA_FLAGS}]==]
        [==[${CMAKE_CUDA_HOST_COMPILER}]==])")

    target_sources(${target} PRIVATE ${sources})
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${directory}>")
    _um_link_runtime(${target})
    set_property(TARGET ${target} APPEND PROPERTY UM_GENERATED_SOURCES ${sources})
    set_property(TARGET ${target} PROPERTY UM_GENERATED_DIR "${directory}")
endfunction()

cmake_policy(POP)
