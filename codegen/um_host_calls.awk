# Warns of each host function that a kernel may come to. nvcc writes NULL in its place, and the
# optimiser then drops all that leads to the call. The input is what `nvcc -G --keep` leaves: for each
# architecture, the device's code as C (.gpu), and then as PTX. With is_separable, kernels of other
# files may call the visible functions.
#
# A place is "file:line:column" with the file's number. In code that is inlined from another file,
# the latest place of the function's own follows.

function reach(name, caller) {
    if (name in reached_from) return
    reached_from[name] = caller
    queue[++queued] = name
}

function spelt(step,    part) {
    split(step, part, /[: ]/)
    return path[part[1]] ":" part[2] ":" part[3]
}

function note(place,    steps, total, k) {
    total = split(place, steps, " ")
    for (k = 1; k <= total; k++)
        if (spelt(steps[k]) !~ /\.um\.cu:|um\/detail\//)
            print spelt(steps[k]) ": note: a kernel comes to it from here"
}

function warn(at, what, inlined_at, name) {
    if (told[at]++) return
    print at ": warning: nvcc drops the code that leads to a host function, and " what " here; " \
        "mark a function of your own UM_FUNCTION, or keep this from the GPU with #ifndef __CUDA_ARCH__"
    note(inlined_at)
    for (; reached_from[name] != ""; name = reached_from[name])
        note(named_at[reached_from[name], name])
}

# The C leaves CUDA's own constants undeclared too, so ask the preprocessed source.
function is_function(name,    text) {
    if (name ~ /^_Z/) return 1
    while (!(name in answer) && (getline text < preprocessed) > 0)
        if (index(text, name) && text ~ "(^|[ *&])" name " *[(]") answer[name] = 1
    close(preprocessed)
    return answer[name]
}

function warn_of_all(    done, name, names, total, k, steps) {
    for (done = 1; done <= queued; done++) {
        total = split(named[name = queue[done]], names, " ")
        for (k = 1; k <= total; k++) reach(names[k], name)
        # A called function that the PTX lacks has been inlined.
        total = split(called_in_c[name], names, " ")
        for (k = 1; k <= total; k++)
            if (!(names[k] in in_ptx)) reach(names[k], name)
        total = split(null_calls[name], names, ",")
        for (k = 1; k < total; k++) {
            split(names[k], steps, " ")
            warn(spelt(steps[1]), "one is called", steps[2], name)
        }
    }
    for (k = 1; k <= values; k++)
        if (!(value[k] in in_c) && (value_in[k] in reached_from) && is_function(value[k]))
            warn(value_at[k], "the address of one is taken", "", value_in[k])
    queued = values = 0
    split("", reached_from); split("", named); split("", named_at); split("", null_calls)
    split("", in_c); split("", in_ptx); split("", called_in_c)
}

FNR == 1 && has_ptx { warn_of_all() }
FNR == 1 { has_ptx = FILENAME ~ /\.ptx$/ }
FNR == 1 && has_ptx { preprocessed = FILENAME; sub(/ptx$/, "cpp1.ii", preprocessed) }
END { warn_of_all() }

# ---- C: a host function's address is a name that nothing declares ----

!has_ptx && /^#/ {
    if ($2 ~ /^[0-9]/ && split($0, words, "\"") > 1) line = words[2] ":" $2 ":1"
    next
}

# A function's name is the first before a bracket that is no attribute's. In its body, only
# declarations are indented.
!has_ptx {
    text = $0
    gsub(/"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/, "0", text)
    if (depth == 0 && match(text, /[ *]_?[A-Za-z][A-Za-z0-9_]*\(/))
        current = substr(text, RSTART + 1, RLENGTH - 2)
    is_statement = depth > 0 && text !~ /^([{] )? /
    if (depth > 0 || text ~ /\)[{]/) {
        depth += gsub(/[{]/, " ", text) - gsub(/[}]/, " ", text)
        count = split(text, words, "(")
        for (n = 1; n < count; n++)
            if (match(words[n], /[A-Za-z0-9_]+$/))
                called_in_c[current] = called_in_c[current] " " substr(words[n], RSTART)
    }
    if (is_statement) {
        gsub(/(\.|->|goto |struct |union |enum )[A-Za-z0-9_]+/, ". ", text)
        gsub(/[A-Za-z0-9_]+[(:.]/, " ", text)
    }
    count = split(text, words, /[^A-Za-z0-9_]+/)
    for (n = 1; n <= count; n++)
        if (!is_statement)
            in_c[words[n]]
        else if (words[n] ~ /^[A-Za-z_]/ && !(words[n] in in_c) && !index(BUILT_IN, " " words[n] " ")) {
            value[++values] = words[n]
            value_in[values] = current
            value_at[values] = line
        }
    next
}

BEGIN {
    BUILT_IN = " __asm __asm__ __int128 __int128_t __uint128_t __volatile__ asm case char const do " \
        "double else float for if int long return short signed size_t sizeof switch unsigned void " \
        "volatile while "
}

# ---- PTX: a host function's call is one of NULL ----

$1 == ".file" {
    split($0, words, "\"")
    path[$2] = words[2]
}

FNR == 1 || $1 == ".section" { current = "" }

# A function, or a variable, which may be a table of them.
/^(\.[a-z]+ +)?\.(entry|func|global|const) / {
    current = $0
    sub(/\(\.param[^)]*\)/, "", current)
    sub(/ *[[(=;].*/, "", current)
    sub(/.* /, "", current)
    in_ptx[current] = place = own_place = ""
    if (/\.entry / || (is_separable && /^\.visible \.func /)) reach(current, "")
}

current == "" || $1 == "//" { next }

$1 == ".loc" && $3 > 0 {
    place = $2 ":" $3 ":" ($4 + 0)
    if (own_place == "" || $2 == own_place + 0)
        own_place = place
    else
        place = place " " own_place
    next
}

# A register is known only within its basic block. A call has its target on a line of its own.
/^[{]|^[$]L__BB/ { split("", is_null) }
NF == 1 && is_null[$1] { null_calls[current] = null_calls[current] place "," }
$2 ~ /^%rd/ { is_null[$2] = $1 ~ /^mov/ && $3 == "0;" }

{
    count = split($0, words, /[^A-Za-z0-9_$%.]+/)
    for (n = 1; n <= count; n++)
        if ((words[n] in in_ptx) && !((current, words[n]) in named_at)) {
            named_at[current, words[n]] = place
            named[current] = named[current] " " words[n]
        }
}
