# Builds the particle simulation against an installed um, for the GPU too where nvcc is on the path.
#
#   PKG_CONFIG_PATH=PREFIX/lib/pkgconfig meson setup build && meson compile -C build
project('particles', 'c', default_options: ['buildtype=debugoptimized'])

model = '../particles'
headers = files(model / 'world.h')
sources = files(model / 'transport.c')
kernels = files() # these need 'cuda' among the project's languages
# umgen must get every -I, -D and layout flag that the compiler gets.
flags = []

um = dependency('um')
umgen = [um.get_variable('umgen'), '--cc', meson.get_compiler('c').cmd_array()[-1]]
nvcc = find_program('nvcc', required: false)
if nvcc.found()
  umgen += ['--cuda', '--nvcc', nvcc]
endif

# Each of the sources is compiled with a header of its own, which hands over its statics.
statics = []
foreach source : sources
  umgen += ['-s', source]
  statics += 'world.um.@0@.h'.format(statics.length() + 1)
endforeach
kernels_in_c = []
foreach file : kernels
  umgen += ['-k', file]
  kernels_in_c += import('fs').name(file).endswith('.cu') ? [] : file
endforeach
for_nvcc = kernels.length() > 0 ? 'world.um.cu' : []
generated = custom_target('world', input: headers,
  output: ['world.um.c', 'world.um.h', statics, for_nvcc],
  depfile: 'world.d', command: [umgen, '@INPUT@', '-o', '@OUTDIR@', '--name', 'world',
    '-MF', '@DEPFILE@', '--', get_option('c_args'), flags])
if nvcc.found() and kernels.length() > 0
  # Meson runs nvcc by itself. This run is for the warnings that only um's launcher gives.
  custom_target('world_checked', input: generated[-1], output: 'world.checked.o',
    depfile: 'world.checked.d', build_by_default: true,
    command: ['sh', um.get_variable('nvcc_launcher'), nvcc, '-std=c++17', get_option('cuda_args'),
      '-I@OUTDIR@', '-I@CURRENT_SOURCE_DIR@', '-I' + um.get_variable('includedir'), flags,
      '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
endif
parts = []
foreach source : sources
  own = statics[parts.length()]
  parts += static_library(own, source, generated[1], dependencies: um,
    c_args: [flags, '-include', meson.current_build_dir() / own]).extract_objects(source)
endforeach

executable('particles', model / 'main.c', model / 'tally.c', model / 'world.c', generated,
  kernels_in_c, c_args: flags, cuda_args: '-DUM_BY_LAUNCHER', objects: parts, dependencies: um)
