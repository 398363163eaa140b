! Each rank prints the size of its world, and rank 1 then stops without finalizing.
program stops
  use mpi
  implicit none
  integer :: rank, size, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, size, error)
  print '(I0)', size
  flush (6)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  if (rank == 1) stop
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program stops
