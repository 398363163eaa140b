# A project that runs its tests as FindMPI's manual says to.
cmake_minimum_required(VERSION 3.20)
project(hello C)
find_package(MPI REQUIRED)
add_executable(hello ../c/hello.c)
target_link_libraries(hello MPI::MPI_C)

enable_testing()
foreach(ranks 1 3)
  add_test(NAME hello${ranks}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} $<TARGET_FILE:hello> ${MPIEXEC_POSTFLAGS})
endforeach()
