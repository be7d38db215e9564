target_sources(um_objects PRIVATE
    blame.c devices.c events.c explain.c failure.c global_copies.c
    host_access.c journal.c launch.c memory.c
    platform.c wait.c host/host.c host/memory.c host/queue.c)

if(NOT UM_CUDA)
    target_sources(um_objects PRIVATE cuda/absent.c cuda/tools.c cuda/trace.c)
    return()
endif()

target_sources(um_cuda_objects PRIVATE
    cuda/code.c
    cuda/context.c cuda/cuda.c cuda/driver.c cuda/memory.c cuda/streams.c cuda/tools.c cuda/trace.c)
if(UM_MANAGED)
    target_sources(um_cuda_objects PRIVATE cuda/hints.c)
endif()
