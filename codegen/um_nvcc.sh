# shellcheck shell=sh
# sh um_nvcc.sh NAME.um.cu OBJECT NVCC FLAG...: compiles the generated CUDA file, for CMake and Make.
file=$1 object=$2
shift 2
set -- "$@" -c "$file" -o "$object"

# As CUDA, even a file with nothing in it takes nvcc over a second.
grep -q '^#include' "$file" || exec "$@" -x c++

# Only ptxas reports some of um's refusals, and nvcc runs that only to make machine code.
# With -dlto, the link makes it.
version=''
for flag; do
    case $flag in
    -dlto | sm_[0-9]* | *[=,[\"]sm_[0-9]*) exec "$@" ;;
    compute_[0-9]* | *=compute_[0-9]*) version=${flag##*compute_} ;;
    esac
done
[ "$version" ] || exec "$@"
version=${version%%[!0-9af]*}

# So look for them in the PTX. A compiler cache may keep none.
kept=$(mktemp -d) || exit
trap 'rm -rf "$kept"' EXIT
"$@" --keep --keep-dir "$kept" || exit
grep -Eqs '^\.extern \.func.* um_|^[[:space:]]*"um: ' "$kept"/*.ptx
[ $? != 1 ] || exit 0
rm -f "$object"
"$@" "-gencode=arch=compute_$version,code=sm_$version"
