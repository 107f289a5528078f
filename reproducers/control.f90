! The control for Fortran: any working toolchain reports the number of threads that it was given.
program control
  use culprit
  implicit none
  integer :: threads

  threads = 0
  !$omp parallel reduction(+:threads)
  threads = threads + 1
  !$omp end parallel
  call culprit_check('threads', threads)
end program
