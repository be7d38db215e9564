# um_generate(<target> HEADERS <header>... [SOURCES <file>...] [KERNELS <file>...] [NO_NVCC])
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

# Writes the flags with which the target compiles C, one to a line. It runs at the directory's end,
# when the program has set them all.
function(_um_write_flags target stem files)
    set(path "${stem}.flags")
    set(own_lines "")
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

# Compiles <stem>.um.cu to <stem>.um.cu.o. enable_language cannot be called from a function.
function(_um_add_nvcc target stem)
    _um_architecture_flags(${target} flags)
    separate_arguments(own_flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
    if(CMAKE_CUDA_HOST_COMPILER)
        list(APPEND flags -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
    endif()
    cmake_path(GET stem FILENAME name)
    string(REPLACE " " "\\ " escaped "${stem}.um.cu.o") # nvcc leaves the rule's target as it is
    # umgen writes it, but leaves it alone when only the SOURCES have changed.
    add_custom_command(OUTPUT "${stem}.um.cu" COMMAND true DEPENDS "${stem}.stamp" COMMENT "")
    # As CUDA, even a file with nothing in it takes nvcc over a second.
    set(choose [[exec "$@" -x `grep -q '^#include' "$0" && echo cu || echo c++`]])
    add_custom_command(OUTPUT "${stem}.um.cu.o"
        COMMAND sh -c "${choose}" "${stem}.um.cu"
            "${UM_NVCC}" -std=c++17 -O2 -lineinfo -Xcompiler=-fPIC ${flags} ${own_flags}
            "-I$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,;-I>"
            -MD -MF "${stem}.um.cu.d" -MT "${escaped}"
            -c "${stem}.um.cu" -o "${stem}.um.cu.o"
        DEPENDS "${stem}.um.cu" "${stem}.flags"
        DEPFILE "${stem}.um.cu.d"
        COMMENT "Building the kernels of ${name} with nvcc"
        COMMAND_EXPAND_LISTS VERBATIM)

    get_target_property(type ${target} TYPE)
    if(type STREQUAL "OBJECT_LIBRARY") # which passes on only what CMake compiled
        target_link_libraries(${target} INTERFACE "$<BUILD_INTERFACE:${stem}.um.cu.o>")
    endif()
    get_property(runtime TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY)
    string(TOUPPER "${runtime}" runtime)
    if(runtime STREQUAL "SHARED" OR NOT UM_CUDART_STATIC)
        target_link_libraries(${target} PRIVATE "${UM_CUDART_SHARED}" stdc++)
    else()
        target_link_libraries(${target} PRIVATE "${UM_CUDART_STATIC}" stdc++ pthread dl rt)
    endif()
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
            "[SOURCES s.c...] [KERNELS k.c...] [NO_NVCC])")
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

function(um_generate target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "NO_NVCC" "" "HEADERS;SOURCES;KERNELS")
    _um_check_arguments(${target})
    _um_locate(arg_HEADERS)
    _um_locate(arg_SOURCES)
    _um_locate(arg_KERNELS)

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
    foreach(header IN LISTS arg_HEADERS)
        cmake_path(GET header STEM LAST_ONLY base)
        list(APPEND written "${directory}/${base}.um.h")
    endforeach()
    foreach(file IN LISTS arg_KERNELS)
        list(APPEND arguments -k "${file}")
        if(NOT file MATCHES "\\.cu$")
            list(APPEND sources "${file}")
        endif()
    endforeach()

    set(built "${stem}.stamp")
    get_target_property(has_cuda um::um UM_CUDA)
    if(has_cuda)
        _um_find_nvcc()
    endif()
    if(has_cuda AND UM_NVCC)
        target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${UM_CUDA_INCLUDE_DIRS}>")
    endif()
    if(has_cuda AND UM_NVCC AND NOT arg_NO_NVCC AND NOT UM_NO_NVCC)
        # The SOURCES need compute 7.0.
        _um_architecture_flags(${target} flags)
        list(TRANSFORM flags REPLACE "_6[0-9]" "_70")
        list(REMOVE_DUPLICATES flags)
        if(CMAKE_CUDA_HOST_COMPILER)
            list(APPEND flags "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
        endif()
        list(TRANSFORM flags PREPEND --nvcc-flag=)
        list(APPEND arguments --cuda --nvcc "${UM_NVCC}" ${flags})
        list(APPEND built "${stem}.um.cu.o")
        _um_add_nvcc(${target} "${stem}")
    endif()

    # umgen leaves an unchanged file alone, so a stamp says when it last ran.
    cmake_language(EVAL CODE
        "cmake_language(DEFER CALL _um_write_flags ${target} [==[${stem}]==] [==[${arg_SOURCES}]==])")
    add_custom_command(OUTPUT "${stem}.stamp" BYPRODUCTS ${written}
        COMMAND um::umgen ${arguments} ${arg_HEADERS} "@${stem}.flags"
        COMMAND "${CMAKE_COMMAND}" -E touch "${stem}.stamp"
        DEPENDS um::umgen "${stem}.flags" ${arg_HEADERS} ${arg_SOURCES} ${arg_KERNELS} ${earlier}
        DEPFILE "${stem}.d"
        COMMENT "Describing the types and kernels of ${name} with umgen"
        VERBATIM)

    # A custom command serves only the targets of its own directory.
    get_target_property(home ${target} SOURCE_DIR)
    if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
        add_custom_target(${name}_umgen DEPENDS ${built})
        add_dependencies(${target} ${name}_umgen)
        get_property(libraries TARGET ${target} PROPERTY LINK_LIBRARIES)
        get_property(steps TARGET ${target} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
        list(REMOVE_ITEM steps ${name}_umgen)
        foreach(step IN LISTS libraries steps)
            if(TARGET "${step}")
                add_dependencies(${name}_umgen ${step})
            endif()
        endforeach()
        list(REMOVE_ITEM built "${stem}.stamp")
        set_source_files_properties("${stem}.um.c" ${built} TARGET_DIRECTORY ${target}
            PROPERTIES GENERATED ON)
    endif()
    target_sources(${target} PRIVATE ${sources} ${built})
    target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${directory}>")
    target_link_libraries(${target} PUBLIC um::um)
    set_property(TARGET ${target} APPEND PROPERTY UM_GENERATED_SOURCES ${sources})
    set_property(TARGET ${target} PROPERTY UM_GENERATED_DIR "${directory}")
endfunction()

cmake_policy(POP)
