# shellcheck shell=sh
# sh um_nvcc.sh COMMAND...: a compiler launcher for nvcc. Where the command compiles a NAME.um.cu, it
# also reports what nvcc would pass over.
file='' object='' previous='' launchers='' count=0 language='-x c++'
for word; do
    case $previous/$word in
    -o/* | --output-file/*) object=$word ;;
    -x/* | */-x=*) language='' ;;
    *.um.cu) file=$word ;;
    */nvcc) launchers=${launchers:-$count} ;;
    esac
    previous=$word count=$((count + 1))
done
[ "$file" ] || exec "$@"
launchers=${launchers:-0} # the number of words before nvcc

# As CUDA, even a file with nothing in it takes nvcc over a second.
# shellcheck disable=SC2086 # two words, or none
grep -q '^#include' "$file" || exec "$@" $language

set -- "$@" -DUM_BY_LAUNCHER
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
(shift "$launchers" && "$@" --dryrun) >"$work/plan" 2>&1
plans() { grep -Eq "$1" "$work/plan"; }
versions=$(sed -n 's/.*cicc.* -arch compute_\([0-9a-z]*\) .*/\1/p' "$work/plan" | sort -u | sort -n)

# Only ptxas reports some of um's refusals, and nvcc runs that only to make machine code; with -dlto,
# the link does. Otherwise the PTX tells whether there may be any. But to keep it here would defeat a
# compiler cache, or the command's own --keep, under which no file is named tmpxft.
must_assemble=''
if [ -z "$versions" ] || plans 'ptxas .*-arch=sm_|cicc.* -o?lto '; then
    "$@" || exit
elif [ "$launchers" != 0 ] || ! plans tmpxft; then
    "$@" || exit
    must_assemble=yes
else
    "$@" --keep --keep-dir "$work" || exit
    grep -Eqs '^\.extern \.func.* um_|^[[:space:]]*"um: ' "$work"/*.ptx && must_assemble=yes
fi

# The further runs take the flags that tell what the source means, and none about the output.
shift "$launchers"
next=''
for word; do
    shift
    [ "$next" != kept ] || set -- "$@" "$word"
    [ "$next" ] && next='' && continue
    case $word in
    -X*=*) ;;
    -X* | --*-options) next=kept ;;
    esac
    case ${word%%=*} in
    -c | --compile | -ptx | --ptx | -cubin | --cubin | -fatbin | --fatbin | -MD | -MMD | -MP | \
        -dlto | --dlink-time-opt | -keep | --keep | -save-temps | --save-temps) ;;
    -dc | --device-c) set -- "$@" -rdc=true ;;
    -o | --output-file | -MF | --dependency-output | -MT | -gencode | --generate-code | -arch | \
        --gpu-architecture | -code | --gpu-code | -dopt | --dopt | -keep-dir | --keep-dir)
        [ "$word" != "${word%%=*}" ] || next=dropped
        ;;
    *) set -- "$@" "$word" ;;
    esac
done

newest=${versions##*[!0-9a-z]}
if [ "$must_assemble" ] && ! "$@" -w -cubin "-arch=sm_$newest" -o "$work/code"; then
    rm -f "$object"
    exit 1
fi

# nvcc says nothing of a host function's call in a system header, but code for a debugger shows all.
# Only -fatbin keeps that as C too. Its last step may fail, as under -Xptxas -O3, and is not needed.
plans 'cicc.* -w ' && exit 0
for version in $versions; do
    mkdir "$work/$version"
    "$@" -w -G -fatbin "-gencode=arch=compute_$version,code=compute_$version" -o "$work/code" \
        --keep --keep-dir "$work/$version" >"$work/log" 2>&1
    grep -qs . "$work/$version"/*.ptx && continue
    echo "$file: warning: um cannot look for host functions, since -G fails:" >&2
    cat "$work/log" >&2
    exit 0
done
set --
for kept in "$work"/*/*; do
    case $kept in *.gpu | *.ptx) set -- "$@" "$kept" ;; esac
done
is_separable=$(plans 'cicc.* --device-c ' && echo yes)
[ $# = 0 ] || awk -v "is_separable=$is_separable" -f "$(dirname "$0")/um_host_calls.awk" "$@" >&2
exit 0
