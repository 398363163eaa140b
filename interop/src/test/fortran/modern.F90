! Two ranks use mpi_f08 with no error codes, beside the module mpi. With SESSION, they never call MPI_Init.
program modern
  use mpi_f08
  implicit none
  integer :: rank, size, index, ints(10)
  logical :: done
  double precision :: asked
  type(MPI_Comm) :: comm
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: status
#ifdef SESSION
  type(MPI_Session) :: session
  type(MPI_Group) :: group

  call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session)
  call MPI_Group_from_session_pset(session, 'mpi://WORLD', group)
  call MPI_Comm_create_from_group(group, 'all', MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm)
  call MPI_Group_free(group)
#else
  call MPI_Init()
  call MPI_Comm_dup(MPI_COMM_WORLD, comm)
#endif
  call MPI_Comm_rank(comm, rank)
  call MPI_Comm_size(comm, size)
  ints = 0
  if (rank == 0) then
    call MPI_Sendrecv(ints, 1, MPI_INTEGER, 1, 0, index, 1, MPI_INTEGER, 1, 0, comm, status) ! waits in mpi_f08
    call exchange(comm%MPI_VAL)
    call MPI_Send(ints, 3, MPI_INTEGER, 1, 1, comm)
    call MPI_Send(ints, 4, MPI_INTEGER, 1, 2, comm)
  else
    do index = 1, 2
      call MPI_Recv(ints, 1, MPI_INTEGER, 0, 0, comm, status)
      asked = MPI_Wtime()
      do while (MPI_Wtime() < asked + 0.001) ! The wait must exceed the error of the clocks.
      end do
      call MPI_Send(ints, 1, MPI_INTEGER, 0, 0, comm)
    end do
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(ints, 10, MPI_INTEGER, MPI_ANY_SOURCE, 1, comm, requests(2))
    call MPI_Waitany(2, requests, index, status)
    call MPI_Irecv(ints, 10, MPI_INTEGER, MPI_ANY_SOURCE, 2, comm, requests(1))
    done = .false.
    do while (.not. done)
      call MPI_Test(requests(1), done, MPI_STATUS_IGNORE)
    end do
  end if
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, ints, 5, MPI_INTEGER, comm)
  print '(a, i0)', 'size ', size
  call MPI_Comm_free(comm)
#ifdef SESSION
  call MPI_Session_finalize(session)
#else
  call MPI_Finalize()
#endif
end program

subroutine exchange(comm)
  use mpi
  implicit none
  integer :: comm, e, out(1), in(1), status(MPI_STATUS_SIZE)

  out = 0
  call MPI_Sendrecv(out, 1, MPI_INTEGER, 1, 0, in, 1, MPI_INTEGER, 1, 0, comm, status, e) ! waits in the module mpi
end subroutine
