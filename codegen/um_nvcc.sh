# shellcheck shell=sh
# sh um_nvcc.sh COMMAND...: a compiler launcher for nvcc. Where the command compiles a NAME.um.cu, it
# also reports what nvcc would pass over.
file='' object='' previous='' launchers='' count=0 language='-x c++'
for word; do
    case $previous/$word in
    -o/*) object=$word ;;
    -x/* | */-x=*) language='' ;;
    *.um.cu) file=$word ;;
    */nvcc) launchers=${launchers:-$count} ;;
    esac
    previous=$word count=$((count + 1))
done
[ "$file" ] || exec "$@"

# As CUDA, even a file with nothing in it takes nvcc over a second.
# shellcheck disable=SC2086 # two words, or none
grep -q '^#include' "$file" || exec "$@" $language

work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
(shift "${launchers:-0}" && "$@" --dryrun) >"$work/plan" 2>&1
versions=$(sed -n 's/.*cicc.* -arch compute_\([0-9a-z]*\) .*/\1/p' "$work/plan" | sort -u | sort -n)

# Only ptxas reports some of um's refusals, and nvcc runs that only to make machine code; with -dlto,
# the link does. Otherwise look for them in the PTX, of which a compiler cache may keep none.
if [ -z "$versions" ] || grep -Eq 'ptxas .*-arch=sm_|cicc.* -o?lto ' "$work/plan"; then
    "$@" || exit
else
    "$@" --keep --keep-dir "$work" || exit
    grep -Eqs '^\.extern \.func.* um_|^[[:space:]]*"um: ' "$work"/*.ptx
    if [ $? != 1 ]; then
        rm -f "$object"
        newest=${versions##*[!0-9a-z]}
        "$@" "-gencode=arch=compute_$newest,code=sm_$newest" || exit
    fi
fi

# nvcc says nothing of a host function's call in a system header, but code for a debugger shows all.
# That takes the flags which tell what the source means, and none about the output.
shift "${launchers:-0}"
next='' is_separable=''
for word; do
    shift
    [ "$next" != kept ] || set -- "$@" "$word"
    [ "$next" ] && next='' && continue
    case $word in
    -X*=*) ;;
    -X* | --*-options) next=kept ;;
    -w | --disable-warnings) exit 0 ;;
    -dc | --device-c | -rdc=true | --relocatable-device-code=true) is_separable=yes ;;
    -c | --compile | -ptx | -MD | -MMD | -MP | -dlto | --dlink-time-opt | -keep | --keep)
        continue
        ;;
    esac
    case ${word%%=*} in
    -dc | --device-c) set -- "$@" -rdc=true ;;
    -o | -MF | -MT | -gencode | --generate-code | -arch | --gpu-architecture | -code | --gpu-code | \
        -dopt | --dopt | -keep-dir | --keep-dir) [ "$word" != "${word%%=*}" ] || next=dropped ;;
    *) set -- "$@" "$word" ;;
    esac
done
for version in $versions; do
    mkdir "$work/$version"
    "$@" -w -G -fatbin "-gencode=arch=compute_$version,code=compute_$version" -o "$work/debug" \
        --keep --keep-dir "$work/$version" >"$work/log" 2>&1 && continue
    echo "$file: warning: um cannot look for host functions, since -G fails:" >&2
    cat "$work/log" >&2
    exit 0
done
set --
for kept in "$work"/*/*; do
    case $kept in *.gpu | *.ptx) set -- "$@" "$kept" ;; esac
done
[ $# = 0 ] || awk -v "is_separable=$is_separable" -f "$(dirname "$0")/um_host_calls.awk" "$@" >&2
