# No Criterion, so that the programs can be carried to a machine with a GPU.
set(sources births.c calls.c deaths.c draft.c edits.c heap.c main.c mirror.c mistakes.c parts.c
    pulled.c sides.c survey.c trial.c)

if(UM_SANITIZE MATCHES address)
    add_compile_options($<$<COMPILE_LANGUAGE:C>:-O1>)
endif()

# graph.h says what the number of words means.
function(add_sequences name words seeds_with_births)
    add_executable(test_${name} ${sources})
    target_compile_definitions(test_${name} PRIVATE WORDS=${words})
    target_link_libraries(test_${name} PRIVATE Threads::Threads)
    um_generate(test_${name} HEADERS graph.h KERNELS kernels.c)
    um_add_ctest(${name} COMMAND test_${name} 1 10)
    um_add_ctest(${name}_slow COMMAND test_${name} 101 4 ENVIRONMENT UM_TEST=slow)
    um_add_ctest(${name}_threads COMMAND test_${name} 201 2 ENVIRONMENT UM_TEST=threads)
    um_add_ctest(${name}_births COMMAND test_${name} -b 401 ${seeds_with_births})
endfunction()

add_sequences(sequences_plain 0 10)
add_sequences(sequences_scoped 1 2)
add_sequences(sequences 2 2)
add_sequences(sequences_shifted 3 4)
um_add_ctest(sequences_births_slow COMMAND test_sequences -b 501 2 ENVIRONMENT UM_TEST=slow)
um_add_ctest(sequences_births_threads COMMAND test_sequences_plain -b 701 2 LABELS threads
    ENVIRONMENT UM_TEST=threads)

# Seeds that reach what few others do.
um_add_ctest(sequences_view_of_an_empty_range COMMAND test_sequences 20838 1)
um_add_ctest(sequences_view_is_placed_anew_beside_a_new_base COMMAND test_sequences 50363 1)
um_add_ctest(sequences_view_beside_an_empty_range COMMAND test_sequences 31876 1)
um_add_ctest(sequences_room_that_only_an_empty_range_meets COMMAND test_sequences 30061 1)
um_add_ctest(sequences_range_outlives_its_outer COMMAND test_sequences_plain 20462 1)
um_add_ctest(sequences_part_lets_go_of_emptied_room COMMAND test_sequences_shifted 717 1)
um_add_ctest(sequences_view_is_placed_anew_apart_from_its_base COMMAND test_sequences_shifted 5499 1)
um_add_ctest(sequences_empty_pointer_leaves_a_part_deleted COMMAND test_sequences_shifted -b 157 1)
um_add_ctest(sequences_room_that_an_overlapping_range_keeps COMMAND test_sequences_plain -b 10234 1)
um_add_ctest(sequences_view_ends_where_a_made_room_starts COMMAND test_sequences_shifted -b 61100 1)
um_add_ctest(sequences_part_ends_a_link_on_its_own_way COMMAND test_sequences_shifted 818154 1)
um_add_ctest(sequences_part_puts_off_a_shifted_owner COMMAND test_sequences_shifted -b 818623 1)
um_add_ctest(sequences_shifted_link_of_a_moved_array COMMAND test_sequences_shifted 902450 1)
um_add_ctest(sequences_empty_pointer_beside_retired_room COMMAND test_sequences_scoped -b 72101 1)
um_add_ctest(sequences_part_drops_room_of_a_deleted_block COMMAND test_sequences_plain -b 2100114 1)
um_add_ctest(sequences_stale_owner_at_a_neighbours_end COMMAND test_sequences_scoped -b 2300325 1)
um_add_ctest(sequences_view_into_the_sure_start_of_a_made_room COMMAND test_sequences -b 2400048 1)
um_add_ctest(sequences_view_at_an_end_before_retired_room COMMAND test_sequences_shifted 3200403 1)
um_add_ctest(sequences_part_reads_no_deleted_block_outside COMMAND test_sequences_shifted -b 3201149 1)
um_add_ctest(sequences_unlinked_object_leads_to_freed_room COMMAND test_sequences_plain 3310246 1)
um_add_ctest(sequences_part_drops_a_link_of_the_rest COMMAND test_sequences_shifted 2300351 1)

if(TARGET um_on_double)
    add_executable(test_sequences_on_double ${sources})
    target_link_libraries(test_sequences_on_double PRIVATE um_on_double)
    um_generate_for_double(test_sequences_on_double HEADERS graph.h KERNELS kernels.c)
    foreach(target test_sequences_on_double test_sequences_on_double_types)
        target_compile_definitions(${target} PRIVATE WORDS=2)
    endforeach()
    um_add_ctest(sequences_discrete COMMAND test_sequences_on_double 301 4 LABELS once
        ENVIRONMENT CUDA_DOUBLE=discrete)
    um_add_ctest(sequences_discrete_births COMMAND test_sequences_on_double -b 601 2 LABELS once
        ENVIRONMENT CUDA_DOUBLE=discrete)
endif()
