! The pattern of pattern.c, through mpif.h (HEADER), the module mpi (MODULE) or the module mpi_f08 (F08).
program pattern
#ifdef MODULE
  use mpi
#elif defined(F08)
  use mpi_f08
#endif
  implicit none
#ifdef HEADER
  include 'mpif.h'
#endif
  integer :: rank, size, right, left, odd, i, e, ints(200), more(200)
#ifdef F08
  type(MPI_Request) :: requests(2)
  type(MPI_Comm) :: world, twin, half, bridge, merged, again
#else
  integer :: requests(2), world, twin, half, bridge, merged, again
#endif
  double precision :: doubles(25), others(25)
  character(len=256) :: host

  ints = 0
  doubles = 0
  call MPI_Init(e)
  world = MPI_COMM_WORLD
  call MPI_Comm_rank(world, rank, e)
  call MPI_Comm_size(world, size, e)
  right = mod(rank + 1, size)
  left = mod(rank + size - 1, size)
  odd = mod(rank, 2)

  do i = 0, 9
    if (odd == 0) call MPI_Send(ints, 100, MPI_INTEGER, right, i, world, e)
    call MPI_Recv(more, 200, MPI_INTEGER, MPI_ANY_SOURCE, i, world, MPI_STATUS_IGNORE, e)
    if (odd == 1) call MPI_Send(ints, 100, MPI_INTEGER, right, i, world, e)
  end do
  do i = 1, 5
    call MPI_Irecv(others, 25, MPI_DOUBLE_PRECISION, right, 50, world, requests(1), e)
    call MPI_Isend(doubles, 20, MPI_DOUBLE_PRECISION, left, 50, world, requests(2), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
  end do
  do i = 1, 3
    call MPI_Allreduce(MPI_IN_PLACE, doubles, 4, MPI_DOUBLE_PRECISION, MPI_SUM, world, e)
  end do
  block
    integer :: thousand(250)
    thousand = 0
    call MPI_Bcast(thousand, 1000, MPI_BYTE, 1, world, e)
  end block

  call MPI_Comm_dup(world, twin, e)
  call MPI_Comm_set_name(twin, '</script><b>"twin" & a name that is longer than one record', e)
  call MPI_Barrier(twin, e)
  call MPI_Comm_free(twin, e)

  call MPI_Comm_split(world, odd, -rank, half, e)
  call MPI_Comm_set_name(half, trim(merge('odd ', 'even', odd == 1)), e)
  call MPI_Sendrecv(ints, 2, MPI_INTEGER, rank / 2, 0, more, 2, MPI_INTEGER, rank / 2, 0, half, MPI_STATUS_IGNORE, e)

  call MPI_Intercomm_create(half, 0, world, 3 - odd, 99, bridge, e)
  call MPI_Comm_set_name(bridge, 'bridge', e)
  if (odd == 1) call MPI_Recv(more, 3, MPI_INTEGER, rank / 2, 7, bridge, MPI_STATUS_IGNORE, e)
  if (odd == 0) call MPI_Send(ints, 3, MPI_INTEGER, rank / 2, 7, bridge, e)
  call MPI_Intercomm_merge(bridge, odd == 1, merged, e)
  call MPI_Comm_set_name(merged, 'merged', e)
  call MPI_Barrier(merged, e)
  call MPI_Comm_free(merged, e)
  call MPI_Comm_free(bridge, e)
  call MPI_Comm_free(half, e)

  call MPI_Comm_dup(world, again, e)
  call MPI_Comm_set_name(again, 'again', e)
  call MPI_Barrier(again, e)
  call MPI_Comm_free(again, e)

  call hostnm(host)
  print '(a, i0, a, i0, 3a, i0)', 'rank ', rank, ' of ', size, ' on ', trim(host), ': sum ', size * (size + 1) / 2
  call MPI_Finalize(e)
end program
