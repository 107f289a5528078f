! Adds each row of a real matrix, times a complex phase, to a complex vector.
module rows
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
contains
  subroutine add_rows(total, phase, weight)
    complex(real64), intent(inout) :: total(4)
    complex(real64), intent(in) :: phase
    real(real64), intent(in) :: weight(4, 4)
    integer :: row, column

    do row = 1, 4
      do column = 1, 4
        total(row) = total(row) + phase*weight(row, column)
      end do
    end do
  end subroutine
end module
