/* Lays GCC's branch counters side by side, for counters.c. It needs -fdata-sections. */
SECTIONS {
    .counters : ALIGN(8) {
        HIDDEN(counters_start = .);
        *(.bss.__gcov0.*)
        HIDDEN(counters_end = .);
    }
}
INSERT BEFORE .bss;
