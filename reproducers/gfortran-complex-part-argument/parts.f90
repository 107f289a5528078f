! Passes the real and the imaginary parts of a complex array to a function.
program parts
  use, intrinsic :: iso_fortran_env, only: real64
  use culprit
  implicit none
  type spectrum
    complex(real64) :: mode(4)
  end type
  type(spectrum) :: wave
  complex(real64) :: plain(4)

  plain = [(1, 100), (2, 200), (4, 400), (8, 800)]
  wave%mode = plain
  call culprit_check('plain-re', total(plain%re))
  call culprit_check('component-re', total(wave%mode%re))
  call culprit_check('component-im', total(wave%mode%im))

contains

  integer function total(values)
    real(real64), intent(in) :: values(:)

    total = nint(sum(values))
  end function
end program
