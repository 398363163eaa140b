! A program that cannot be traced, since it uses mpi_f08.
program modern
  use mpi_f08
  implicit none
  integer :: size

  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, size)
  call MPI_Bcast(size, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)
  print '(a, i0)', 'size ', size
  call MPI_Finalize()
end program
